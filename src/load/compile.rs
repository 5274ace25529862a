//! C files go through cproc.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs};

use crate::error::Error;
use crate::source::Diagnostic;

pub const HEADER: &str = include_str!("include/qsym.h");
const KLEE_HEADER: &str = include_str!("include/klee/klee.h");
/// gcc's `stddef.h` aligns `max_align_t` in a way that cproc refuses.
const WITHOUT_ALIGNMENT: &str = "__aligned__(x)=";
/// gcc defines these through `long double`, of which cproc makes invalid IL.
const DOUBLE_LIMITS: [(&str, f64); 5] = [
    ("__DBL_EPSILON__", f64::EPSILON),
    ("__DBL_MIN__", f64::MIN_POSITIVE),
    ("__DBL_DENORM_MIN__", f64::from_bits(1)),
    ("__DBL_MAX__", f64::MAX),
    ("__DBL_NORM_MAX__", f64::MAX),
];

#[derive(Debug, Clone, Default, clap::Args)]
#[command(next_help_heading = "C files")]
pub struct Compiler {
    /// Look for headers in DIR
    #[arg(short = 'I', value_name = "DIR")]
    includes: Vec<PathBuf>,
    /// Define a macro
    #[arg(short = 'D', value_name = "NAME[=VALUE]")]
    defines: Vec<String>,
}

impl Compiler {
    /// These options as they would be typed.
    pub fn words(&self) -> Vec<String> {
        let includes = self.includes.iter().map(|directory| format!("-I{}", directory.display()));
        includes.chain(self.defines.iter().map(|definition| format!("-D{definition}"))).collect()
    }

    pub(super) fn compile(&self, path: &Path) -> Result<Vec<u8>, Error> {
        fs::File::open(path).map_err(|error| Error::new(format!("cannot read {}: {error}", path.display())))?;
        let headers = write_headers().map_err(|error| Error::new(format!("cannot write qsym.h for cproc: {error}")))?;
        let cproc = env::var_os("CPROC").filter(|name| !name.is_empty()).unwrap_or_else(|| "cproc".into());
        let mut command = Command::new(&cproc);
        command.args(["-emit-qbe", "-o", "-", "-D", WITHOUT_ALIGNMENT]);
        for (name, value) in DOUBLE_LIMITS {
            command.args(["-U", name, "-D", &format!("{name}={value:e}")]);
        }
        command.args(self.words());
        // A name that starts with a dash must not become an option.
        let file = if path.as_os_str().as_encoded_bytes().starts_with(b"-") { Path::new(".") } else { Path::new("") };
        command.arg("-I").arg(headers.path()).arg(file.join(path)).stdin(Stdio::null());
        let output = command.output().map_err(|error| match error.kind() {
            ErrorKind::NotFound => Error::with_help(
                format!("{} is C, and `{}` was not found to compile it", path.display(), cproc.display()),
                "put cproc (https://sr.ht/~mcf/cproc/) on PATH, or name it in CPROC",
            ),
            _ => Error::new(format!("cannot run `{}`: {error}", cproc.display())),
        })?;
        if !output.status.success() {
            let title = format!("cproc could not compile {}", path.display());
            return Err(Diagnostic::new(title).note(String::from_utf8_lossy(&output.stderr)).into());
        }
        Ok(output.stdout)
    }
}

fn write_headers() -> std::io::Result<tempfile::TempDir> {
    let directory = tempfile::tempdir()?;
    fs::write(directory.path().join("qsym.h"), HEADER)?;
    fs::create_dir(directory.path().join("klee"))?;
    fs::write(directory.path().join("klee/klee.h"), KLEE_HEADER)?;
    Ok(directory)
}
