//! What C's declarations say of pointers and clang's text does not: the bound of an array parameter,
//! attributes that name a length, and `const` in the prototype of a function that has no body here.

use std::collections::{BTreeMap, BTreeSet};

use indexmap::IndexMap;
use logos::Logos;

use crate::source::description::{Count, Description, Form};

const DEEPEST_BOUND: usize = 32;

#[derive(Logos)]
#[logos(skip r"\s+")]
#[logos(skip(r"#[^\n]*", allow_greedy = true))]
enum Token {
    #[regex(r"[\w$]+")]
    #[regex(r#""([^"\\\n]|\\.)*""#)]
    #[regex(r"'([^'\\\n]|\\.)*'")]
    #[token("<<")]
    Whole,
}

/// Anything that is no word or literal is a token of one character.
fn tokens(text: &str) -> Vec<&str> {
    Token::lexer(text).spanned().filter_map(|(_, span)| text.get(span)).collect()
}

/// The pieces between the separators that are in no bracket. A body in braces after `)` ends one too.
fn split<'a, 't>(tokens: &'a [&'t str], separators: &[&str]) -> Vec<&'a [&'t str]> {
    let (mut pieces, mut start, mut at) = (Vec::new(), 0, 0);
    while let Some(token) = tokens.get(at) {
        let end = at + group(&tokens[at..]).map_or(1, |inside| inside.len() + 2);
        if separators.contains(token) || *token == "{" && tokens[..at].ends_with(&[")"]) {
            pieces.push(&tokens[start..at]);
            start = end;
        }
        at = end;
    }
    pieces.extend(tokens.get(start..).filter(|rest| !rest.is_empty()));
    pieces
}

/// What is inside the bracket that the tokens start with.
fn group<'a, 't>(tokens: &'a [&'t str]) -> Option<&'a [&'t str]> {
    let mut depth = 0;
    for (at, token) in tokens.iter().enumerate() {
        depth += i32::from(matches!(*token, "(" | "[" | "{")) - i32::from(matches!(*token, ")" | "]" | "}"));
        if depth <= 0 {
            return tokens.get(1..at);
        }
    }
    // An open bracket takes the rest, so that no token is looked at twice.
    tokens.get(1..)
}

/// The arguments of each use of an attribute, which may have two underscores at either end.
fn attributes<'a, 't>(tokens: &'a [&'t str], name: &'a str) -> impl Iterator<Item = Vec<&'a [&'t str]>> {
    let uses = (0..tokens.len()).filter(move |&at| tokens[at].trim_matches('_') == name);
    uses.filter_map(move |at| Some(split(group(&tokens[at + 1..])?, &[","])))
}

fn named_length(tokens: &[&str]) -> Option<Count> {
    let argument = |name: &str| attributes(tokens, name).find_map(|list| Some(list.first()?.first()?.to_string()));
    let either = |name: &str| argument(name).or_else(|| argument(&format!("{name}_or_null")));
    either("counted_by").map(Count::Elements).or_else(|| either("sized_by").map(Count::Bytes))
}

#[derive(Default)]
struct Reader<'t> {
    constants: BTreeMap<String, u64>,
    array_types: BTreeMap<&'t str, Count>,
}

impl Reader<'_> {
    fn evaluate(&self, tokens: &[&str]) -> Option<u64> {
        type Operation = fn(u64, u64) -> Option<u64>;
        let operators: [(&str, Operation); 4] = [
            ("<<", |a, b| a.checked_shl(b.try_into().ok()?)),
            ("+", u64::checked_add),
            ("-", u64::checked_sub),
            ("*", u64::checked_mul),
        ];
        for (operator, apply) in operators {
            if let [first, rest @ ..] = &split(tokens, &[operator])[..]
                && !rest.is_empty()
            {
                return rest.iter().try_fold(self.evaluate(first)?, |all, next| apply(all, self.evaluate(next)?));
            }
        }
        match *tokens {
            ["(", ref inside @ .., ")"] => self.evaluate(inside),
            [word] => self.constants.get(word).copied().or_else(|| {
                let digits = word.trim_end_matches(['u', 'U', 'l', 'L']);
                let radix = if digits.starts_with('0') { 8 } else { 10 };
                let (digits, radix) = digits.strip_prefix("0x").map_or((digits, radix), |digits| (digits, 16));
                u64::from_str_radix(digits, radix).ok()
            }),
            _ => None,
        }
    }

    /// The first bound of a declarator that is an array. Those of `(*p)[4]` belong to its elements.
    fn bound(&self, declaration: &[&str]) -> Option<Count> {
        let at = declaration.iter().position(|token| matches!(*token, "[" | "(" | "{"))?;
        let is_qualifier = |word: &&str| matches!(word.trim_matches('_'), "static" | "const" | "restrict" | "volatile");
        let inside =
            group(&declaration[at..]).filter(|inside| declaration[at] == "[" && inside.len() < DEEPEST_BOUND)?;
        let bound: Vec<&str> = inside.iter().copied().filter(|word| !is_qualifier(word)).collect();
        match (self.evaluate(&bound), &bound[..]) {
            (Some(count), _) => (count > 0).then_some(Count::Fixed(count)),
            (None, [name]) => Some(Count::Elements(name.to_string())),
            _ => None,
        }
    }

    fn parameter_count(&self, parameter: &[&str]) -> Option<Count> {
        let by_type =
            || parameter.iter().find_map(|word| self.array_types.get(word)).filter(|_| !parameter.contains(&"*"));
        named_length(parameter).or_else(|| self.bound(parameter)).or_else(|| by_type().cloned())
    }
}

/// Whether the nearest thing that the parameter points to is `const`.
fn points_to_constant(parameter: &[&str]) -> bool {
    let levels = Vec::from_iter(parameter.split(|token| matches!(*token, "*" | "[")));
    levels.iter().rev().nth(1).is_some_and(|target| target.contains(&"const"))
}

/// Adds to the description what the preprocessed text declares. `is_called` picks the functions.
pub fn read(text: &str, description: &mut Description, suffix: &str, is_called: impl Fn(&str) -> bool) {
    let (tokens, mut reader) = (tokens(text), Reader::default());
    for own in &description.types {
        if let Form::Enumeration(_, values) = &own.form {
            reader.constants.extend(values.iter().cloned());
        }
    }
    read_headers(text, description);
    for declaration in split(&tokens, &[";"]) {
        if let Some(at) = declaration.iter().position(|token| *token == "{") {
            read_members(group(&declaration[at..]).unwrap_or_default(), description);
        } else if declaration.contains(&"typedef") {
            let name = declaration.windows(2).find(|pair| pair[1] == "[").map(|pair| pair[0]);
            reader.array_types.extend(name.zip(reader.bound(declaration)));
        } else if let Some(at) = (1..declaration.len())
            .find(|&at| declaration[at] == "(" && function_name(declaration[at - 1], description, suffix, &is_called))
        {
            let (name, parameters) =
                (declaration[at - 1], split(group(&declaration[at..]).unwrap_or_default(), &[","]));
            let key = [name.to_owned(), format!("{name}{suffix}")]
                .into_iter()
                .find(|key| description.signatures.contains_key(key));
            let Some(signature) = key.and_then(|key| description.signatures.get_mut(&key)) else {
                description
                    .read_only
                    .insert(name.into(), parameters.iter().map(|own| points_to_constant(own)).collect());
                continue;
            };
            let own = &mut signature.parameters;
            // A prototype may name its parameters otherwise, so a name goes by its position.
            let renamed = |own: &[crate::source::description::Variable], name: String| {
                let is_named = |parameter: &&[&str]| parameter.last() == Some(&&*name);
                Some(own.get(parameters.iter().position(is_named)?)?.name.clone())
            };
            for (position, parameter) in parameters.iter().enumerate().take(own.len()) {
                let count = reader.parameter_count(parameter).and_then(|count| match count {
                    Count::Elements(name) => renamed(own, name).map(Count::Elements),
                    Count::Bytes(name) => renamed(own, name).map(Count::Bytes),
                    fixed => Some(fixed),
                });
                own[position].count = count.or(own[position].count.take());
            }
            for list in attributes(declaration, "access") {
                let position = |at: usize| Some(reader.evaluate(list.get(at)?)?.checked_sub(1)? as usize);
                let length = position(2).and_then(|at| own.get(at)).map(|length| Count::Elements(length.name.clone()));
                if let Some(pointer) = position(1).and_then(|at| own.get_mut(at)) {
                    pointer.count = length.or(pointer.count.take());
                }
            }
        }
    }
}

fn read_headers(text: &str, description: &mut Description) {
    let (mut headers, mut current, mut depth) = (IndexMap::<&str, Vec<&str>>::new(), None, 0);
    for line in text.lines() {
        match line.strip_prefix("# ").and_then(|marker| marker.split_once('"')?.1.rsplit_once('"')) {
            Some((name, flags)) => {
                depth += i32::from(flags.contains('1')) - i32::from(flags.contains('2'));
                current = (depth > 0 && !flags.contains('3')).then_some(name);
            }
            None => current.into_iter().for_each(|name| headers.entry(name).or_default().extend(tokens(line))),
        }
    }
    for (header, tokens) in headers {
        let mut records = BTreeSet::new();
        for (at, &word) in tokens.iter().enumerate() {
            if let Some(signature) = description.signatures.get_mut(word) {
                signature.is_advertised = true;
                let declares = tokens.get(at + 1) == Some(&"(") && header.ends_with(".h");
                signature.header = signature.header.take().or(declares.then(|| header.into()));
            }
            if tokens.get(at + 1) == Some(&"{") || at > 0 && tokens[at - 1] == "}" {
                records.insert(word.to_owned());
            }
        }
        description.header_records.insert(header.into(), records);
    }
}

/// The text between the brackets after a function's name, where it has its body.
pub fn parameters_of_definition(text: &str, function: &str) -> Option<String> {
    let tokens = tokens(text);
    (0..tokens.len()).filter(|&at| tokens[at..].starts_with(&[function, "("])).find_map(|at| {
        let inside = group(&tokens[at + 1..])?;
        (tokens.get(at + inside.len() + 3) == Some(&"{")).then(|| inside.join(" ").replace(". . .", "..."))
    })
}

fn function_name(word: &str, description: &Description, suffix: &str, is_called: impl Fn(&str) -> bool) -> bool {
    is_called(word) || description.signatures.contains_key(&format!("{word}{suffix}"))
}

/// The body belongs to each struct whose members' names it all holds.
fn read_members(body: &[&str], description: &mut Description) {
    for (declaration, count) in split(body, &[";"]).into_iter().filter_map(|own| Some(own).zip(named_length(own))) {
        let (Count::Elements(length) | Count::Bytes(length)) = &count else { continue };
        for own in &mut description.types {
            if let Form::Record { members, .. } = &mut own.form
                && members.iter().all(|member| member.name.is_empty() || body.contains(&&*member.name))
            {
                let is_declared = |name: &str| name != length && declaration.contains(&name);
                members
                    .iter_mut()
                    .filter(|member| is_declared(&member.name))
                    .for_each(|member| member.count = Some(count.clone()));
            }
        }
    }
}
