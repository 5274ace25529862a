//! The interrupt handlers that a tree of firmware has, for `qsym init`.

use std::collections::BTreeSet;

use regex::Regex;

/// These run at reset, after a fault or because the program asks, and not when a device does.
const NOT_INTERRUPTS: &str =
    r"(?i-u)reset|fault|nmi|svc|pendsv|debugmon|memmanage|default|dummy|unused|unexpected|^main$|start";

pub fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("it is valid")
}

/// The names that an attribute, a vector table or CMSIS's convention marks as handlers. `assembly` has start-up code.
pub fn handler_names<'t>(code: impl Iterator<Item = &'t str> + Clone, assembly: &'t [String]) -> BTreeSet<String> {
    let attribute = r"(?:__attribute__\s*\(\([^;{}]*?\b_*(?:interrupt|isr)_*\b[^;{}]*?\)\)|\b__(?:irq|interrupt)\b)";
    let marked = [
        format!(r"{attribute}(?:\s*\))*[\w\s]*?\b(\w+)\s*\(\s*(?:void)?\s*\)"),
        format!(r"\b(\w+)\s*\(\s*(?:void)?\s*\)\s*{attribute}"),
        r"\b(\w+_IRQHandler|SysTick_Handler)\s*\(\s*(?:void)?\s*\)\s*\{".into(),
    ];
    let mut names = BTreeSet::new();
    for marked in marked.map(|text| pattern(&text)) {
        names.extend(code.clone().flat_map(|text| marked.captures_iter(text)).map(|found| found[1].to_owned()));
    }
    let table = pattern(r"(?i-u:vector|\bisr|_isr)[^;{}]*=\s*\{([^;]*)\}\s*;");
    let entry = pattern(r"(?m)^\s*(?:\.word|\.long|\.4byte|DCD|j|def_irq_handler)\s+(\w+)");
    let tables = code.flat_map(|text| table.captures_iter(text)).filter_map(|found| Some(found.get(1)?.as_str()));
    // A table of vectors, unlike one of a program's own, starts with the handler for a reset.
    let tables = tables.filter(|entries| entries.to_lowercase().contains("reset"));
    names.extend(
        tables.flat_map(|entries| entries.split(|own: char| !own.is_alphanumeric() && own != '_')).map(String::from),
    );
    let start_up = assembly.iter().filter(|text| text.to_lowercase().contains("vector"));
    names.extend(start_up.flat_map(|text| entry.captures_iter(text)).map(|found| found[1].to_owned()));
    let other = pattern(NOT_INTERRUPTS);
    names.retain(|name| !name.is_empty() && !other.is_match(name));
    names
}
