//! An index of what a file of LLVM's text defines.

use std::cell::{OnceCell, RefCell};
use std::collections::BTreeSet;
use std::rc::Rc;

use indexmap::IndexMap;
use rustc_hash::{FxHashMap, FxHashSet};

use super::item::{Clause, Item, Translated, after, has_word, malformed, text};
use super::metadata::Metadata;
use super::names;
use super::statement::parse;
use super::types::Types;
use crate::target::{System, Target};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Definition<'s> {
    /// The text between its braces.
    Function(&'s str),
    Data,
    Alias,
    Elsewhere,
}

pub struct Global<'s> {
    pub definition: Definition<'s>,
    pub clauses: Vec<Clause<'s>>,
}

impl<'s> Global<'s> {
    /// Its node in the debug information.
    pub fn debug_node(&self) -> Option<&'s str> {
        self.clauses.iter().flat_map(|clause| clause.windows(2)).find_map(|pair| match pair {
            [Item::Metadata("dbg"), Item::Metadata(node)] => Some(*node),
            _ => None,
        })
    }

    /// What follows a word such as `align` or `section`.
    pub fn attribute(&self, word: &str) -> Option<&Item<'s>> {
        self.clauses.iter().find_map(|clause| after(clause, word))
    }

    /// For a function, all that comes before its name, and its parameters.
    pub fn header(&self) -> Translated<(&[Item<'s>], &[Clause<'s>])> {
        let header = &self.clauses[0];
        let at = header.iter().position(|item| matches!(item, Item::Global(_))).unwrap_or(0);
        if let Some(Item::Group(_, parameters)) = header.get(at + 1) {
            Ok((&header[..at], parameters))
        } else {
            malformed()
        }
    }

    pub fn has(&self, words: &[&str]) -> bool {
        words.iter().any(|word| has_word(&self.clauses[0], word))
    }

    pub fn is_private(&self) -> bool {
        self.has(&["private", "internal", "available_externally", "appending"])
    }

    pub fn is_weak(&self) -> bool {
        self.has(&["weak", "weak_odr", "linkonce", "linkonce_odr", "extern_weak"])
    }
}

#[derive(Default)]
pub struct Module<'s> {
    pub types: Types<'s>,
    pub metadata: Metadata<'s>,
    pub globals: IndexMap<&'s str, Global<'s>>,
    /// The groups of attributes, such as `#3`, that say `noreturn`.
    pub never_returning: FxHashSet<&'s str>,
    /// Sets this file's private names apart from those of other files that are printed with it.
    pub suffix: &'s str,
    /// The name of the file and the line of each constant that breaks a rule.
    pub doubts: &'s [(String, u32)],
    /// The globals that have been mentioned and are not yet translated.
    pub wanted: RefCell<Vec<&'s str>>,
    /// The `type` and `data` definitions that the translation itself needs.
    pub helpers: RefCell<BTreeSet<String>>,
    pub last_members: OnceCell<FxHashSet<(u64, u64)>>,
    /// The lines of each source file that has been asked for, if it is still as clang read it.
    pub source_lines: RefCell<FxHashMap<String, Option<Lines>>>,
    spellings: RefCell<FxHashMap<&'s str, Rc<str>>>,
    /// The number that stands for the address of each label of each function.
    labels: RefCell<FxHashMap<(&'s str, &'s str), u64>>,
}

pub type Lines = Rc<[String]>;

/// What is wrong, and the line that it is on.
pub type Refusal = (String, usize);

impl<'s> Module<'s> {
    pub fn index(source: &'s str, suffix: &'s str) -> Result<Module<'s>, Refusal> {
        let (mut module, mut offset) = (Module { suffix, ..Module::default() }, 0);
        module.types.target = Target::AMD64;
        let mut lines = (1..).zip(source.split_inclusive('\n'));
        while let Some((number, line)) = lines.next() {
            offset += line.len();
            let (start, line) = (offset, line.trim());
            let (name, value) = line.split_once(" = ").unwrap_or((line, ""));
            match line.split(' ').next().unwrap_or_default() {
                "define" => {
                    let is_open = lines.by_ref().all(|(_, line)| {
                        offset += line.len();
                        !line.starts_with('}')
                    });
                    let body = source[start..offset].trim_end().strip_suffix('}').filter(|_| !is_open);
                    let body = body.ok_or(("this function never ends".into(), number))?;
                    module.add(line.trim_end_matches('{'), Some(body)).map_err(|why| (why, number))?
                }
                first if first == "declare" || first.starts_with('@') => {
                    module.add(line, None).map_err(|why| (why, number))?
                }
                first if first.starts_with('!') => {
                    module.metadata.nodes.insert(&name[1..], value);
                }
                first if first.starts_with('%') => {
                    module.types.definitions.insert(name[1..].trim_matches('"'), value);
                }
                "attributes" if value.contains(" noreturn ") => module.never_returning.extend(name.split(' ').nth(1)),
                "target" if name == "target triple" => {
                    module.types.target =
                        Target::named(value.trim_matches('"')).map_err(|why| (format!("this target {why}"), number))?
                }
                "target" => module.types.aligns_wide_integers = value.contains("i128:128"),
                "" | "attributes" | "source_filename" | "module" => {}
                first if first.starts_with([';', '$']) => {}
                _ => return Err(("this is not a definition in LLVM's text".into(), number)),
            }
        }
        Ok(module)
    }

    fn add(&mut self, line: &'s str, body: Option<&'s str>) -> Result<(), String> {
        let clauses = parse(line).map_err(|why| format!("this definition has {why}"))?;
        let name = clauses
            .first()
            .into_iter()
            .flatten()
            .find_map(|item| if let Item::Global(name) = item { Some(*name) } else { None });
        let name = name.ok_or("this definition has no name")?;
        let has = |word: &str| has_word(&clauses[0], word);
        let definition = match body {
            Some(body) => Definition::Function(body),
            None if has("alias") => Definition::Alias,
            None if has("declare") || has("external") || has("extern_weak") || has("ifunc") => Definition::Elsewhere,
            None => Definition::Data,
        };
        self.globals.insert(name, Global { definition, clauses });
        Ok(())
    }

    /// Whether a call or a definition says that the function never returns.
    pub fn never_returns(&self, clauses: &[Clause]) -> bool {
        clauses.iter().flatten().any(|item| matches!(item, Item::Word(group) if self.never_returning.contains(group)))
    }

    /// The name that the linker knows a global by.
    pub fn link_name(&self, name: &str) -> String {
        // A name that is given as assembly has it has Mach-O's underscore already.
        let verbatim = if self.types.target.system == System::Apple { "\\01_" } else { "\\01" };
        let own = text(name.trim_start_matches(verbatim));
        match self.globals.get(name) {
            Some(global) if global.has(&["private", "appending"]) => format!(".L{own}{}", self.suffix),
            Some(global) if global.is_private() => own + self.suffix,
            _ => own,
        }
    }

    /// A global as an operand. Its definition is then wanted too.
    pub fn symbol(&self, name: &'s str) -> Rc<str> {
        let spell = || {
            self.wanted.borrow_mut().push(name);
            names::symbol(&self.link_name(name)).into()
        };
        self.spellings.borrow_mut().entry(name).or_insert_with(spell).clone()
    }

    /// QBE has no addresses of labels, so each is a small number.
    pub fn label_address(&self, function: &'s str, label: &'s str) -> u64 {
        let mut labels = self.labels.borrow_mut();
        let next = labels.len() as u64 + 1;
        *labels.entry((function, label)).or_insert(next)
    }
}
