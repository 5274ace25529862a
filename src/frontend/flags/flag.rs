//! One flag, in the one spelling that the rest of qsym knows.

use std::fmt;
use std::path::Path;

/// The flags whose value is a folder, or the start of one.
const FOLDER_FLAGS: [&str; 7] = ["-I", "-isystem", "-iquote", "-idirafter", "-iprefix", "-isysroot", "--sysroot"];
/// The flags whose value is looked for in the working directory, and then among the headers.
const HEADER_FLAGS: [&str; 3] = ["-include", "-imacros", "-include-pch"];

/// A word that is no flag, such as an input file, is a name with no value.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Flag {
    /// The whole word, for a flag such as `-std=c99` whose value cannot stand apart.
    pub name: String,
    pub value: Option<String>,
}

impl Flag {
    pub fn plain(name: impl Into<String>) -> Flag {
        Flag { name: name.into(), value: None }
    }

    pub fn with_value(name: &str, value: impl Into<String>) -> Flag {
        let flag = Flag { name: name.into(), value: Some(value.into()) };
        // Compilers pass values on as words of their own, and then take `@name` for a file of more flags.
        if flag.is_path() && flag.value().starts_with('@') {
            return Flag::with_value(name, format!("./{}", flag.value()));
        }
        flag
    }

    pub fn value(&self) -> &str {
        self.value.as_deref().unwrap_or_default()
    }

    fn is_path(&self) -> bool {
        FOLDER_FLAGS.contains(&&*self.name) || HEADER_FLAGS.contains(&&*self.name)
    }

    /// The flag for a compiler that runs elsewhere than in `folder`, where its paths start.
    pub fn starting_from(self, folder: &Path) -> Flag {
        let path = folder.join(self.value());
        let is_in_sysroot = self.value().starts_with('=') || self.value().starts_with("$SYSROOT");
        let is_folder = FOLDER_FLAGS.contains(&&*self.name) && !is_in_sysroot && self.value() != "-";
        let is_header = HEADER_FLAGS.contains(&&*self.name) && path.is_file();
        if is_folder || is_header { Flag::with_value(&self.name, path.to_string_lossy()) } else { self }
    }

    /// The name that a switch has when it is turned on: `-fcommon` for `-fno-common`.
    pub fn turned_on(&self) -> String {
        match self.name.split_at_checked(2) {
            Some((kind @ ("-f" | "-m"), rest)) => format!("{kind}{}", rest.strip_prefix("no-").unwrap_or(rest)),
            _ => self.name.clone(),
        }
    }

    pub fn words(&self) -> Vec<String> {
        match (&*self.name, &self.value) {
            (name, None) => vec![name.into()],
            (name @ ("-D" | "-U" | "-I"), Some(value)) if !value.is_empty() => vec![format!("{name}{value}")],
            (name, Some(value)) => vec![name.into(), value.clone()],
        }
    }
}

impl fmt::Display for Flag {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&self.words().join(" "))
    }
}
