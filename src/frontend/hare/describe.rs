//! The signatures of a module's functions, from harec's declarations of them and its IL.

use std::collections::{BTreeMap, BTreeSet};

use super::harec::Harec;
use super::modules::Module;
use super::source::Source;
use super::symbols::{Names, defined};
use super::tokens::{Token, after, group, split, starts_with};
use super::types::{Aliases, Types, unlabelled};
use super::variables::place_variables;
use crate::error::Error;
use crate::source::description::{Form, Signature, SourceType, TypeId, Variable};

const PROBE: &str = "qsym_probe";

pub struct Described {
    pub signatures: BTreeMap<String, Signature>,
    pub types: Vec<SourceType>,
    /// The variants of its tagged unions, by the text that harec knows each by.
    variants: BTreeMap<TypeId, String>,
}

pub fn aliases<'a>(declarations: impl Iterator<Item = &'a [Token<'a>]>) -> Aliases<'a> {
    let alias = |own: &'a [Token<'a>]| Some((own.get(2).filter(|_| own[1].text == "type")?.text, after(own, "=")?));
    declarations.flat_map(|all| split(all, ";")).filter_map(alias).collect()
}

pub fn describe<'a>(
    module: &Module,
    il: &str,
    declarations: &'a [Token<'a>],
    aliases: &'a Aliases<'a>,
    names: &Names,
) -> Described {
    let lines = Vec::from_iter(il.lines());
    let bodies = lines.split(|&line| line == "}").filter_map(|lines| {
        let body = &lines[lines.iter().position(|line| line.starts_with("function "))?..];
        Some((defined(body[0])?, body))
    });
    let bodies: BTreeMap<&str, &[&str]> = bodies.collect();
    let (mut types, mut contracts) =
        (Types::new(aliases), BTreeMap::from_iter(module.sources.iter().flat_map(Source::contracts)));
    let signature = |declaration: &'a [Token<'a>]| {
        let (symbol, rest) = group(declaration.get(2..).filter(|_| declaration[1].text == "@symbol")?)?;
        let (symbol, (name, rest)) =
            (symbol.first()?.text.trim_matches('"'), rest.get(1..).filter(|_| starts_with(rest, "fn"))?.split_first()?);
        let (parameters, result) = group(rest)?;
        let contract = contracts.remove(name.text.rsplit("::").next()?).unwrap_or_default();
        let mut signature = Signature {
            warns: contract.warns,
            preconditions: contract.lines.into_iter().map(|line| (line, 0)).collect(),
            ..Signature::default()
        };
        let mut temporaries =
            bodies.get(symbol)?[0].split('%').skip(1).filter_map(|rest| rest.split([',', ')']).next());
        for parameter in split(parameters, ",").into_iter().filter(|own| !starts_with(own, "...")) {
            let written = *split(unlabelled(parameter).1, "=").first()?;
            signature.spreads = written.last()?.text == "...";
            let mut of = types.add(&written[..written.len() - usize::from(signature.spreads)]);
            if signature.spreads {
                of = types.add_slice(of);
            }
            // What has no bytes is not passed.
            let passed_in =
                Vec::from_iter((types.all[of].size > 0).then(|| temporaries.next()).flatten().map(String::from));
            let name = passed_in.first().cloned().unwrap_or_else(|| "_".into());
            signature.parameters.push(Variable { name, of, slot: String::new(), line: 0, passed_in, count: None });
        }
        place_variables(&mut signature, &contract.variables, bodies[symbol], &mut types);
        signature.result = Some(types.add(result));
        Some((names.public.get(symbol).map_or(symbol, |name| name).to_owned(), signature))
    };
    let signatures = split(declarations, ";").into_iter().filter_map(signature).collect();
    let unions =
        types.all.iter().filter_map(|own| if let Form::Tagged(variants) = &own.form { Some(variants) } else { None });
    let wanted = BTreeSet::from_iter(unions.flatten().map(|variant| variant.of));
    let variants = types.known.into_iter().filter(|(_, id)| wanted.contains(id)).map(|(text, id)| (id, text)).collect();
    Described { signatures, types: types.all, variants }
}

/// A tag is a hash that differs between releases, so harec is given a test for each, whose IL holds it.
pub fn fill_tags(harec: &Harec, mut all: Vec<&mut Described>) -> Result<(), Error> {
    let wanted = Vec::from_iter(BTreeSet::from_iter(all.iter().flat_map(|own| own.variants.values().cloned())));
    if wanted.is_empty() {
        return Ok(());
    }
    let imports = harec
        .declarations
        .keys()
        .filter(|name| wanted.iter().any(|text| text.contains(&format!("{name}::"))))
        .map(|name| format!("use {name};\n"));
    let tests = wanted
        .iter()
        .enumerate()
        .map(|(at, variant)| format!("fn tag{at}(value: ({variant} | other)) bool = value is {variant};\n"));
    let text = imports.chain(["type other = void;\n".into()]).chain(tests).collect();
    let il = harec.compile(PROBE, &[Source { name: "qsym's test of tags".into(), text }], &[])?.il;
    let tag = |function: &str| {
        let position: usize = function.split('(').next()?.parse().ok()?;
        let compared = function.lines().find(|line| line.contains(" ceqw "))?.rsplit(' ').next()?;
        Some((wanted.get(position)?, compared.parse::<i64>().ok()? as u32))
    };
    let tags: BTreeMap<&String, u32> = il.split(&format!("${PROBE}.tag")).skip(1).filter_map(tag).collect();
    for Described { types, variants: texts, .. } in &mut all {
        for own in types.iter_mut() {
            let Form::Tagged(variants) = &mut own.form else { continue };
            for variant in variants {
                let text = &texts[&variant.of];
                variant.tag = *tags.get(text).ok_or_else(|| {
                    Error::new(format!("this harec does not show the tag of `{text}` as qsym expects"))
                })?;
            }
        }
    }
    Ok(())
}
