//! `qsym init`

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use super::handlers::handler_names;
use super::project::PROJECT_FILE;
use super::survey::Survey;
use super::terminal::Terminal;
use crate::error::Error;
use crate::frontend::{CCompiler, CompilerFlags};
use crate::load::{Linked, Parts, find_function};
use crate::output::files::create;
use crate::source::{counted, printable};
use crate::target::System;

const ADVICE: &str = r#"
# The functions to check are all that are public, unless they are listed here.
# entries = ["parse"]
# These are neither checked nor called to make an object.
# skip = ["set_allocator"]

# A flag of `qsym check` may stand here under its name.
# effort = 200
# allow = ["leak"]

# The faults in this file do not count. `qsym check --save-baseline` writes and renews it.
# baseline = "qsym-baseline.json"

# A function may have flags of its own.
# [function.parse]
# arg = ["text=str:16"]
# requires = ["depth < 100"]
"#;

/// The key with its list, after a comment. An empty list is left out.
fn key(name: &str, comment: &str, items: impl IntoIterator<Item = impl AsRef<Path>>) -> Result<String, Error> {
    // A string of JSON is one of TOML too.
    let line = |item: &Path| match serde_json::to_string(item) {
        Ok(quoted) => Ok(format!("    {quoted},\n")),
        Err(_) => Err(Error::new(format!("the name of {} is not UTF-8", item.display()))),
    };
    let listed: String = items.into_iter().map(|item| line(item.as_ref())).collect::<Result<_, _>>()?;
    Ok(if listed.is_empty() { listed } else { format!("# {comment}\n{name} = [\n{listed}]\n") })
}

fn text_of(survey: &Survey) -> Result<String, Error> {
    let is_library = !survey.is_application && !survey.sources.is_empty();
    let parts = [
        key("sources", "The files that are linked into each row of `qsym check`.", &survey.sources)?,
        key(
            "headers",
            "Only the functions that these name are public. The others are reached through them.",
            survey.headers.iter().filter(|_| is_library),
        )?,
        key("programs", "Each of these has a `main`, which is checked on any arguments and input.", &survey.programs)?,
        key(
            "from",
            "Tests, examples and harnesses, whose calls are starting points, and the files that they need.",
            survey.tests.iter().filter(|_| is_library),
        )?,
        key("interrupt", "The handlers, which may run wherever interrupts are not masked.", &survey.handlers)?,
        key("include", "Where headers are looked for.", &survey.includes)?,
        key("define", "Macros for each file.", &survey.defines)?,
        key(
            "cflags",
            "The code is checked as it is built for a sanitizer.",
            survey.knows_sanitizer.then_some("-fsanitize=address"),
        )?,
        if survey.is_application {
            "# Only the programs call the sources.\nentries = []\n".into()
        } else {
            String::new()
        },
        "# A fault that needs a made-up struct, an odd argument or an odd order of calls is only listed as a precondition.\nevidence = true\n".into(),
        if survey.is_hare {
            String::new()
        } else {
            "# Only clang gives the types that inputs are guessed from.\ncc = \"clang\"\n".into()
        },
    ];
    Ok(parts.concat() + ADVICE)
}

/// Keeps the handlers that the build really has, and the linker script only where there is no system.
fn settle_firmware(survey: &mut Survey) {
    if survey.handlers.is_empty() && survey.linker_script.is_none() {
        return;
    }
    let includes = survey.includes.iter().map(|folder| format!("-I{}", folder.display()));
    let words = includes.chain(survey.defines.iter().map(|name| format!("-D{name}"))).collect();
    let flags = CompilerFlags { compiler: Some(CCompiler::Clang), words, ..CompilerFlags::default() };
    let parts = Parts { library: survey.sources.clone(), programs: survey.programs.clone(), tests: Vec::new() };
    let Ok(Linked { program, .. }) = parts.link(&flags, true) else { return survey.handlers.clear() };
    let is_handler = |function: u32| {
        let function = &program.function(function).ir;
        let is_stand_in = program.sources.description(function.span.file).weak.contains(&*function.name);
        function.parameters.is_empty() && function.returns.is_none() && !is_stand_in
    };
    survey.handlers.retain(|name| find_function(&program, 0, name).is_ok_and(is_handler));
    survey.sources.extend(survey.linker_script.take().filter(|_| program.target.system == System::Bare));
}

pub fn init(files: Vec<PathBuf>, terminal: &mut Terminal) -> Result<u8, Error> {
    if let Some(absent) = files.iter().find(|path| !path.exists()) {
        return Err(Error::new(format!("there is no {}", absent.display())));
    }
    let includes = Vec::from_iter(Path::new("include").is_dir().then(|| "include".into()));
    let mut survey = if files.is_empty() {
        Survey::of_this_folder()
    } else {
        let texts = Vec::from_iter(files.iter().filter_map(|path| std::fs::read_to_string(path).ok()));
        let handlers = handler_names(texts.iter().map(String::as_str), &[]);
        Survey { sources: files, includes, handlers, ..Survey::default() }
    };
    settle_firmware(&mut survey);
    let (text, sources) = (text_of(&survey)?, [&survey.sources[..], &survey.programs].concat());
    if sources.is_empty() {
        return Err(Error::with_help(
            "found no compile_commands.json, no Hare and no C here",
            "name the files, as in `qsym init parser.c`",
        ));
    }
    create(Path::new(PROJECT_FILE), text.as_bytes()).map_err(|error| match error.kind() {
        ErrorKind::AlreadyExists => {
            Error::with_help(format!("there is a {PROJECT_FILE} here already"), "edit it, or move it away")
        }
        _ => Error::new(format!("cannot write {PROJECT_FILE}: {error}")),
    })?;
    let named = if let [only] = &sources[..] {
        printable(&only.to_string_lossy()).into_owned()
    } else {
        counted(sources.len() as u64, "file")
    };
    terminal.say(&format!("wrote {PROJECT_FILE} for {named}; now run `qsym check`\n"));
    if let Some(command) = survey.advice {
        terminal.say(&format!("its flags are guesses; for your build's own, run `{command}`, remove {PROJECT_FILE} and run `qsym init` again\n"));
    }
    Ok(0)
}
