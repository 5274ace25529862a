//! Splits bytes into tokens. Only comments and strings may hold anything but ASCII.

use logos::Logos;

use super::mnemonic::Mnemonic;
use super::{error, literal};
use crate::ir::Class;
use crate::source::{Diagnostic, FileId, Span};

#[derive(Logos, Clone, Copy)]
#[logos(utf8 = false)]
#[logos(skip r"[ \t]+")]
#[logos(subpattern name = r"[A-Za-z._][A-Za-z0-9._$]*")]
#[logos(subpattern decimal = r"([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]*)?")]
#[logos(subpattern hex = r"0[xX]([0-9a-fA-F]+\.?[0-9a-fA-F]*|\.[0-9a-fA-F]+)([pP][+-]?[0-9]*)?")]
#[logos(subpattern special = r"(?i-u:inf|infinity|nan)")]
enum Lexeme {
    #[regex(r"\r?\n")]
    #[token("#")]
    LineEnd,
    #[regex(r"[%@:$](?&name)")]
    Name,
    #[regex(r"(?&name)")]
    #[regex(r"[,=+(){}]")]
    Word,
    #[regex(r"-?[0-9]+")]
    Integer,
    #[regex(r"[sd]_[ \t]*[+-]?((?&decimal)|(?&hex)|(?&special))", priority = 10)]
    Float,
    #[regex(r#"\$?""#)]
    OpenQuote,
    #[regex(r"-?[0-9]+\.[0-9]+")]
    FloatWithoutPrefix,
    #[regex(r"-?0[xX][0-9a-fA-F]+")]
    HexInteger,
}

#[derive(Debug, Clone, Copy)]
pub enum Token<'s> {
    Temporary(&'s str),
    Label(&'s str),
    TypeName(&'s str),
    Symbol(&'s [u8]),
    Integer(u64),
    Float(u64),
    /// What stands between the quotes, not yet decoded.
    String(&'s [u8]),
    Mnemonic(Mnemonic<'s>),
    Class(Class),
    /// The number of bits, and whether they are signed.
    SubWord((u8, bool)),
    Byte,
    Half,
    Zeros,
    Align,
    Call,
    Common,
    Data,
    DebugFile,
    DebugLocation,
    Env,
    Export,
    Extern,
    Function,
    Halt,
    Jump,
    JumpIfNonZero,
    Phi,
    Return,
    Section,
    Thread,
    Type,
    Ellipsis,
    Comma,
    Equals,
    Plus,
    OpenParen,
    CloseParen,
    OpenBrace,
    CloseBrace,
    Newline,
}

pub struct Lexer<'s> {
    file: FileId,
    lexemes: logos::Lexer<'s, Lexeme>,
    after_newline: bool,
    /// Whether what follows `#!` is read, and not taken for a comment.
    has_checks: bool,
}

impl<'s> Lexer<'s> {
    pub fn new(file: FileId, bytes: &'s [u8], has_checks: bool) -> Self {
        Self { file, lexemes: Lexeme::lexer(bytes), after_newline: false, has_checks }
    }

    fn span(&self) -> Span {
        let range = self.lexemes.span();
        Span { file: self.file, start: range.start as u32, end: range.end as u32 }
    }

    fn ascii(&self) -> &'s str {
        str::from_utf8(self.lexemes.slice()).expect("the pattern matches only ASCII")
    }

    fn token(&mut self, lexeme: Lexeme) -> Result<Token<'s>, Diagnostic> {
        let bytes = self.lexemes.slice();
        Ok(match lexeme {
            Lexeme::LineEnd => Token::Newline,
            Lexeme::Name => match bytes[0] {
                b'%' => Token::Temporary(&self.ascii()[1..]),
                b'@' => Token::Label(&self.ascii()[1..]),
                b':' => Token::TypeName(&self.ascii()[1..]),
                _ => Token::Symbol(&bytes[1..]),
            },
            Lexeme::Word => keyword(self.ascii()).ok_or_else(|| self.unknown_word())?,
            Lexeme::Integer => Token::Integer(literal::integer(bytes)),
            Lexeme::Float => Token::Float(literal::float(bytes)),
            Lexeme::OpenQuote if bytes[0] == b'$' => Token::Symbol(self.quoted()?),
            Lexeme::OpenQuote => Token::String(self.quoted()?),
            Lexeme::FloatWithoutPrefix => {
                return Err(error(self.span(), "a float needs the prefix `s_` or `d_`"));
            }
            Lexeme::HexInteger => {
                return Err(error(self.span(), "integers must be written in decimal"));
            }
        })
    }

    /// Scanned by hand: an unoptimised logos lexer would recurse at every escape.
    fn quoted(&mut self) -> Result<&'s [u8], Diagnostic> {
        let rest = self.lexemes.remainder();
        let mut length = 0;
        loop {
            match rest.get(length) {
                None => return Err(error(self.span(), "this string is never closed")),
                Some(b'"') => break,
                Some(b'\\') => length += 2,
                Some(_) => length += 1,
            }
        }
        self.lexemes.bump(length + 1);
        Ok(&rest[..length])
    }

    fn unknown_word(&self) -> Diagnostic {
        let word = self.ascii();
        if word.starts_with("s_") || word.starts_with("d_") {
            return error(self.span(), format!("`{word}` is not a valid float"));
        }
        let unknown = error(self.span(), format!("unknown keyword `{word}`"));
        match word.split_once('$') {
            Some((head, _)) if keyword(head).is_some() => unknown.help(format!("put a space between `{head}` and `$`")),
            _ => unknown,
        }
    }

    fn stray_character(&self) -> Diagnostic {
        let start = self.span().start;
        let rest = &self.lexemes.source()[start as usize..];
        let head = &rest[..rest.len().min(4)];
        let character = head.utf8_chunks().next().and_then(|chunk| chunk.valid().chars().next());
        let end = start + character.map_or(1, char::len_utf8) as u32;
        let title = match character {
            Some(sigil @ ('%' | '@' | ':' | '$')) => {
                format!("the name after `{sigil}` must start with a letter, `.` or `_`")
            }
            Some('-') => "`-` must be followed by a digit".to_owned(),
            Some(other) if other.is_ascii_graphic() => format!("unexpected character `{other}`"),
            Some(other) => format!("unexpected character U+{:04X}", u32::from(other)),
            None => format!("unexpected byte {:#04x}", rest[0]),
        };
        let stray = error(Span { file: self.file, start, end }, title);
        match character {
            Some(';' | '/') => stray.help("a comment starts with `#`"),
            _ => stray,
        }
    }
}

impl<'s> Iterator for Lexer<'s> {
    type Item = Result<(u32, Token<'s>, u32), Diagnostic>;

    fn next(&mut self) -> Option<Self::Item> {
        loop {
            let Ok(lexeme) = self.lexemes.next()? else {
                return Some(Err(self.stray_character()));
            };
            let is_newline = matches!(lexeme, Lexeme::LineEnd);
            if is_newline && self.lexemes.slice() == b"#" {
                let rest = self.lexemes.remainder();
                let is_check = self.has_checks && rest.starts_with(b"!");
                self.lexemes.bump(if is_check {
                    1
                } else {
                    rest.iter().position(|&byte| byte == b'\n').unwrap_or(rest.len())
                });
                if is_check {
                    continue;
                }
            }
            if std::mem::replace(&mut self.after_newline, is_newline) && is_newline {
                continue;
            }
            let start = self.span().start;
            let token = self.token(lexeme);
            let end = if is_newline { start } else { self.span().end };
            return Some(token.map(|token| (start, token, end)));
        }
    }
}

fn keyword(word: &str) -> Option<Token<'_>> {
    Some(match word {
        "," => Token::Comma,
        "=" => Token::Equals,
        "+" => Token::Plus,
        "(" => Token::OpenParen,
        ")" => Token::CloseParen,
        "{" => Token::OpenBrace,
        "}" => Token::CloseBrace,
        "..." => Token::Ellipsis,
        "w" => Token::Class(Class::Word),
        "l" => Token::Class(Class::Long),
        "s" => Token::Class(Class::Single),
        "d" => Token::Class(Class::Double),
        "sb" => Token::SubWord((8, true)),
        "ub" => Token::SubWord((8, false)),
        "sh" => Token::SubWord((16, true)),
        "uh" => Token::SubWord((16, false)),
        "b" => Token::Byte,
        "h" => Token::Half,
        "z" => Token::Zeros,
        "align" => Token::Align,
        "call" => Token::Call,
        "common" => Token::Common,
        "data" => Token::Data,
        "dbgfile" => Token::DebugFile,
        "dbgloc" => Token::DebugLocation,
        "env" => Token::Env,
        "export" => Token::Export,
        "extern" => Token::Extern,
        "function" => Token::Function,
        "hlt" => Token::Halt,
        "jmp" => Token::Jump,
        "jnz" => Token::JumpIfNonZero,
        "phi" => Token::Phi,
        "ret" => Token::Return,
        "section" => Token::Section,
        "thread" => Token::Thread,
        "type" => Token::Type,
        _ => Token::Mnemonic(Mnemonic::find(word)?),
    })
}
