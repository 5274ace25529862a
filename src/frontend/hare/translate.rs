//! From the module that the user names to the IL and the description of it and of its imports.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use md5::{Digest, Md5};

use super::describe::{Described, aliases, describe, fill_tags};
use super::harec::{Harec, library_folders};
use super::modules::{Finder, Module, STAND_IN, UNNAMED, is_module_name, tag_list};
use super::source::Source;
use super::symbols::{Names, START, ask_for_variables, public_names};
use super::tokens::tokens;
use crate::error::Error;
use crate::frontend::c::CompilerFlags;
use crate::frontend::translation::Translation;
use crate::source::description::{self, Description, Role};
use crate::target::{Architecture, System, Target};

/// The source of the module that makes a stream of given bytes.
pub const STREAMS: &str = include_str!("streams.ha");
const WELL_FORMED: &str = "each input is a value of its type";

/// What Hare calls the target's machine.
fn architecture(flags: &CompilerFlags) -> Result<&'static str, Error> {
    let target = flags.stated_target()?.unwrap_or(Target { system: System::Linux, ..Target::HOST });
    match (target.architecture, target.system) {
        (Architecture::Amd64, _) => Ok("x86_64"),
        (Architecture::Arm64, System::Linux) => Ok("aarch64"),
        (Architecture::Rv64, System::Linux) => Ok("riscv64"),
        _ => {
            Err(Error::with_help(format!("Hare has no target {target}"), "its targets are amd64_sysv, arm64 and rv64"))
        }
    }
}

fn finder(flags: &CompilerFlags) -> Finder {
    let mut tags = BTreeSet::from(["linux", architecture(flags).unwrap_or("x86_64")].map(String::from));
    for (is_wanted, tag) in flags.tags.iter().flat_map(|list| tag_list(list)) {
        if is_wanted {
            tags.insert(tag.into())
        } else {
            tags.remove(tag)
        };
    }
    Finder { roots: [PathBuf::from(".")].into_iter().chain(library_folders()).collect(), tags, tests: flags.tests }
}

/// Whether it names a source file, a folder or a module.
pub fn is_hare(path: &Path, flags: &CompilerFlags) -> bool {
    let is_module = |name: &str| {
        !path.exists() && is_module_name(name) && (name.contains("::") || finder(flags).locate(name).is_some())
    };
    path.extension().is_some_and(|own| own == "ha") || path.is_dir() || path.to_str().is_some_and(is_module)
}

/// With `is_joined`, no two files use one private name.
pub fn translate(paths: &[&Path], flags: &CompilerFlags, is_joined: bool) -> Result<Vec<(String, Translation)>, Error> {
    let (finder, mut modules) = (finder(flags), Vec::new());
    let (root, mut harec) = (finder.root(paths)?, Harec::new(architecture(flags)?, flags.cutoff.clone())?);
    let target = flags.stated_target()?.or(Some(Target { system: System::Linux, ..Target::HOST }));
    let has_streams = root.imports.contains("io");
    finder.gather(root, &mut Vec::new(), &mut modules)?;
    modules.extend(has_streams.then(|| Module::of_text(STAND_IN, Role::StandIn, STREAMS)));
    let mut texts =
        modules.iter().map(|module| compile(&mut harec, module, flags)).collect::<Result<Vec<String>, Error>>()?;
    let public = modules.iter().zip(&texts).flat_map(|(module, il)| public_names(&module.name, il)).collect();
    let names = Names { public, has_new_reasons: harec.is_after_0_24() };
    let mut described = describe_all(&mut harec, &modules, &texts, &names, flags)?;
    let reads_arguments =
        modules.iter().zip(&texts).any(|(module, il)| module.role != Role::Library && il.contains("$os.args"));
    let translation = |(position, (module, il)): (usize, (&Module, &mut String))| {
        let (signatures, types) =
            described.remove(&position).map(|own| (own.signatures, own.types)).unwrap_or_default();
        let (name, is_root) = (if module.name == UNNAMED { "" } else { &module.name }, module.role == Role::Root);
        let checksum =
            |source: &Source| Some((source.name.clone(), hex::encode(Md5::digest(std::fs::read(&source.name).ok()?))));
        let files = module.sources.iter().map(|source| source.name.clone()).collect();
        let description = Description {
            has_checks: true,
            target,
            assumption: is_root
                .then(|| harec.caveat().into_iter().fold(WELL_FORMED.into(), |all, caveat| format!("{all}; {caveat}"))),
            files: module.sources.iter().filter_map(checksum).collect(),
            signatures,
            types,
            module: Some(description::Module {
                name: name.into(),
                role: module.role,
                files,
                is_after_0_24: harec.is_after_0_24(),
                reads_arguments,
            }),
            ..Description::default()
        };
        il.push_str(if name == "rt" { START } else { "" });
        if name == "os" {
            *il = ask_for_variables(il);
        }
        let il = names.rename(il, &if is_joined { format!(".module{position}") } else { String::new() }).into();
        (
            format!("{} (IL)", if name.is_empty() { &module.sources[0].name } else { name }),
            Translation { il, description },
        )
    };
    Ok(modules.iter().zip(&mut texts).enumerate().map(translation).collect())
}

fn root_flags(flags: &CompilerFlags) -> Vec<String> {
    flags.words.iter().filter(|word| word.starts_with("-D")).cloned().chain(flags.tests.then(|| "-T".into())).collect()
}

fn compile(harec: &mut Harec, module: &Module, flags: &CompilerFlags) -> Result<String, Error> {
    let compiled = harec.compile(
        &module.name,
        &module.sources,
        &if module.role == Role::Root { root_flags(flags) } else { Vec::new() },
    )?;
    harec.publish(&module.name, compiled.declarations);
    Ok(compiled.il)
}

/// By position: the user's modules, and each library whose objects their functions take.
fn describe_all(
    harec: &mut Harec,
    modules: &[Module],
    texts: &[String],
    names: &Names,
    flags: &CompilerFlags,
) -> Result<BTreeMap<usize, Described>, Error> {
    let root = modules.iter().find(|module| module.role == Role::Root).expect("it was gathered");
    // If harec will not export it all, the private functions go without types.
    if let Ok(opened) =
        harec.compile(&root.name, &Vec::from_iter(root.sources.iter().map(Source::opened)), &root_flags(flags))
    {
        harec.publish(&root.name, opened.declarations);
    }
    let declarations = Vec::from_iter(modules.iter().map(|module| tokens(&harec.declarations[&module.name])));
    let aliases = aliases(declarations.iter().map(Vec::as_slice));
    let one = |at: usize| (at, describe(&modules[at], &texts[at], &declarations[at], &aliases, names));
    let mut all = BTreeMap::from_iter((0..modules.len()).filter(|&at| modules[at].role != Role::Library).map(one));
    let taken = all.values().flat_map(|own| {
        own.signatures
            .values()
            .flat_map(|signature| &signature.parameters)
            .map(|parameter| &own.types[parameter.of].spelling)
    });
    let makers = Vec::from_iter(
        taken.filter_map(|spelling| Some(spelling.rsplit([' ', '*']).next()?.rsplit_once("::")?.0.to_owned())),
    );
    let is_wanted = |&at: &usize| {
        modules[at].role == Role::Library && modules[at].name != "io" && makers.contains(&modules[at].name)
    };
    all.extend((0..modules.len()).filter(is_wanted).map(one));
    fill_tags(harec, all.values_mut().collect())?;
    Ok(all)
}
