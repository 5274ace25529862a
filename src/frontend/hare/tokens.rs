//! Hare's text as tokens, and the brackets and separators that give it shape.

use logos::Logos;

#[derive(Logos)]
#[logos(skip r"\s+")]
#[logos(skip(r"//[^\n]*", allow_greedy = true))]
enum Lexeme {
    #[regex(r"@?[A-Za-z0-9_]+(::[A-Za-z_][A-Za-z0-9_]*)*")]
    #[regex(r#""([^"\\]|\\(.|\n))*""#)]
    #[regex(r"`[^`]*`")]
    #[regex(r"'([^'\\\n]|\\.)*'")]
    #[token("...")]
    #[token("::")]
    Whole,
}

#[derive(Debug, Clone, Copy)]
pub struct Token<'t> {
    pub text: &'t str,
    pub start: usize,
}

/// Anything that is no name or literal is a token of one character.
pub fn tokens(text: &str) -> Vec<Token<'_>> {
    Lexeme::lexer(text)
        .spanned()
        .filter_map(|(_, span)| Some(Token { start: span.start, text: text.get(span)? }))
        .collect()
}

fn depths<'a>(tokens: &'a [Token]) -> impl Iterator<Item = i32> + 'a {
    tokens.iter().scan(0, |depth, token| {
        *depth += i32::from(matches!(token.text, "(" | "[" | "{")) - i32::from(matches!(token.text, ")" | "]" | "}"));
        Some(*depth)
    })
}

/// The pieces between the separators that are in no bracket. Empty ones are left out.
pub fn split<'a, 't>(tokens: &'a [Token<'t>], separator: &str) -> Vec<&'a [Token<'t>]> {
    let mut depths = depths(tokens);
    tokens
        .split(|token| depths.next() == Some(0) && token.text == separator)
        .filter(|piece| !piece.is_empty())
        .collect()
}

/// What is inside the bracket that the tokens start with, and what follows it.
pub fn group<'a, 't>(tokens: &'a [Token<'t>]) -> Option<(&'a [Token<'t>], &'a [Token<'t>])> {
    let end = depths(tokens).position(|depth| depth <= 0)?;
    Some((tokens.get(1..end)?, &tokens[end + 1..]))
}

/// The tokens up to a semicolon or a closing bracket that is not their own.
pub fn statement<'a, 't>(tokens: &'a [Token<'t>]) -> &'a [Token<'t>] {
    let end = depths(tokens).zip(tokens).position(|(depth, token)| depth < 0 || depth == 0 && token.text == ";");
    &tokens[..end.unwrap_or(tokens.len())]
}

pub fn starts_with(tokens: &[Token], word: &str) -> bool {
    tokens.first().is_some_and(|token| token.text == word)
}

/// The tokens after the first that is this word.
pub fn after<'a, 't>(tokens: &'a [Token<'t>], word: &str) -> Option<&'a [Token<'t>]> {
    Some(&tokens[tokens.iter().position(|token| token.text == word)? + 1..])
}
