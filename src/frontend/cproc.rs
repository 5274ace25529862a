//! C files go through cproc.

use std::io::ErrorKind;
use std::path::Path;
use std::process::{Command, Stdio};
use std::{env, fs};

use super::c::{CompilerFlags, write_headers};
use crate::error::Error;
use crate::source::Diagnostic;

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

pub fn compile(path: &Path, flags: &CompilerFlags) -> Result<Vec<u8>, Error> {
    fs::File::open(path).map_err(|error| Error::new(format!("cannot read {}: {error}", path.display())))?;
    let headers = write_headers().map_err(|error| Error::new(format!("cannot write qsym.h for cproc: {error}")))?;
    let cproc = env::var_os("CPROC").filter(|name| !name.is_empty()).unwrap_or_else(|| "cproc".into());
    let mut command = Command::new(&cproc);
    command.args(["-emit-qbe", "-o", "-", "-D", WITHOUT_ALIGNMENT]);
    for (name, value) in DOUBLE_LIMITS {
        command.args(["-U", name, "-D", &format!("{name}={value:e}")]);
    }
    command.args(flags.words());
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
