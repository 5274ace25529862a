//! Splits one statement into tokens.

use logos::Logos;

use super::item::{Bracket, Item};

/// Types and constants are walked by recursion.
pub const DEEPEST_NESTING: usize = 100;

#[derive(Logos, Clone, Copy)]
#[logos(skip r"[ \t\r\n]+")]
#[logos(skip(r";[^\n]*", allow_greedy = true))]
#[logos(skip r"/\*[^*]*\*/")]
#[logos(subpattern name = r#"[-A-Za-z0-9$._\\]+|"[^"]*""#)]
enum Lexeme {
    #[regex(r"[A-Za-z_.#$][A-Za-z0-9$._]*|[*=|]")]
    Word,
    #[regex(r"%(?&name)")]
    Local,
    #[regex(r"@(?&name)")]
    Global,
    #[regex(r"![-A-Za-z0-9$._]*")]
    Metadata,
    #[regex(r"(?&name):")]
    Key,
    #[regex(r"([-+0-9]|f0x)[-+A-Za-z0-9.]*", priority = 10)]
    Number,
    #[regex(r#""[^"]*""#)]
    Text,
    #[regex(r"[(\[{<]")]
    Open,
    #[regex(r"[)\]}>]")]
    Close,
    #[token(",")]
    Comma,
}

#[derive(Debug, Clone)]
pub enum Token<'s> {
    Atom(Item<'s>),
    Open(Bracket),
    Close,
    Comma,
}

pub fn tokens(text: &str) -> impl Iterator<Item = Result<(usize, Token<'_>, usize), String>> {
    let mut depth = 0usize;
    Lexeme::lexer(text).spanned().map(move |(lexeme, span)| {
        let own = &text[span.clone()];
        let token = match lexeme.map_err(|()| "an unexpected character")? {
            Lexeme::Word => Token::Atom(Item::Word(own)),
            Lexeme::Local => Token::Atom(Item::Local(own[1..].trim_matches('"'))),
            Lexeme::Global => Token::Atom(Item::Global(own[1..].trim_matches('"'))),
            Lexeme::Metadata => Token::Atom(Item::Metadata(&own[1..])),
            Lexeme::Key => Token::Atom(Item::Key(own[..own.len() - 1].trim_matches('"'))),
            Lexeme::Number => Token::Atom(Item::Number(own)),
            Lexeme::Text => Token::Atom(Item::Text(own.trim_matches('"'))),
            Lexeme::Open if depth == DEEPEST_NESTING => return Err(format!("brackets more than {depth} deep")),
            Lexeme::Open => {
                depth += 1;
                Token::Open(match own {
                    "(" => Bracket::Round,
                    "[" => Bracket::Square,
                    "{" => Bracket::Curly,
                    _ => Bracket::Angle,
                })
            }
            Lexeme::Close => {
                depth = depth.saturating_sub(1);
                Token::Close
            }
            Lexeme::Comma => Token::Comma,
        };
        Ok((span.start, token, span.end))
    })
}
