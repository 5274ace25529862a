//! What `--arg` may say about a parameter.

use lalrpop_util::ParseError;
use logos::Logos;

lalrpop_util::lalrpop_mod!(
    #[allow(clippy::all)]
    grammar,
    "/argument.rs"
);

/// Bounds the recursion of everything that walks an expression.
const MOST_TOKENS: usize = 512;

#[derive(Debug, Clone, PartialEq)]
pub enum Shape<E> {
    Value(E),
    /// Both ends are included.
    Range(E, E),
    Text(Vec<u8>),
    /// So many unknown bytes, then a terminator.
    String(u64),
    Buffer(E),
}

#[derive(Debug, Clone, PartialEq)]
pub enum Expression<Name> {
    Integer(u64),
    /// Hexadecimal, which for a float is its bit pattern.
    Bits(u64),
    Float(f64),
    Name(Name),
    Negated(Box<Self>),
    Inverted(Box<Self>),
    Binary(Operator, Box<Self>, Box<Self>),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Operator {
    Add,
    Subtract,
    Multiply,
    And,
    Or,
    Xor,
    ShiftLeft,
    ShiftRight,
}

#[derive(Logos, Debug, Clone, PartialEq)]
#[logos(skip " +")]
pub enum Token<'s> {
    #[regex("[0-9]+", |lexer| lexer.slice().parse().ok())]
    #[regex("'[ -~]'", |lexer| u64::from(lexer.slice().as_bytes()[1]))]
    #[token("null", |_| 0)]
    Integer(u64),
    #[regex("0x[0-9a-fA-F]+", |lexer| u64::from_str_radix(&lexer.slice()[2..], 16).ok())]
    Bits(u64),
    #[regex(r"[0-9]+\.[0-9]+([eE][-+]?[0-9]+)?|[0-9]+[eE][-+]?[0-9]+", |lexer| lexer.slice().parse().ok())]
    #[token("inf", |_| f64::INFINITY)]
    #[token("nan", |_| f64::NAN)]
    Float(f64),
    #[regex(r"%[A-Za-z0-9_$]*(\.[A-Za-z0-9_$]+)*|\.?[A-Za-z_][A-Za-z0-9_$]*(\.[A-Za-z0-9_$]+)*|\.[0-9]+", |lexer| lexer.slice().trim_start_matches('%'))]
    Name(&'s str),
    #[regex(r#""([^"\\]|\\.)*""#, |lexer| serde_json::from_str::<String>(lexer.slice()).ok().map(String::into_bytes))]
    Text(Vec<u8>),
    #[token("str:")]
    String,
    #[token("buf:")]
    Buffer,
    #[token("..")]
    To,
    #[token("(")]
    Open,
    #[token(")")]
    Close,
    #[token("~")]
    Tilde,
    #[token("+", |_| Operator::Add)]
    #[token("-", |_| Operator::Subtract)]
    #[token("*", |_| Operator::Multiply)]
    #[token("&", |_| Operator::And)]
    #[token("|", |_| Operator::Or)]
    #[token("^", |_| Operator::Xor)]
    #[token("<<", |_| Operator::ShiftLeft)]
    #[token(">>", |_| Operator::ShiftRight)]
    Operator(Operator),
}

/// An error is the offset at which the text stops making sense.
pub fn parse_shape(text: &str) -> Result<Shape<Expression<&str>>, usize> {
    let tokens = Token::lexer(text).spanned().enumerate().map(|(count, (token, span))| match token {
        Ok(token) if count < MOST_TOKENS => Ok((span.start, token, span.end)),
        _ => Err(span.start),
    });
    grammar::ShapeParser::new().parse(tokens).map_err(|error| match error {
        ParseError::InvalidToken { location } | ParseError::UnrecognizedEof { location, .. } => location,
        ParseError::UnrecognizedToken { token, .. } | ParseError::ExtraToken { token } => token.0,
        ParseError::User { error } => error,
    })
}

impl<Name> Expression<Name> {
    /// Every node, this one first.
    pub fn nodes(&self) -> Vec<&Self> {
        let below = match self {
            Expression::Negated(inner) | Expression::Inverted(inner) => inner.nodes(),
            Expression::Binary(_, left, right) => [left.nodes(), right.nodes()].concat(),
            _ => Vec::new(),
        };
        [vec![self], below].concat()
    }

    pub fn names(&self) -> impl Iterator<Item = &Name> {
        self.nodes().into_iter().filter_map(|node| if let Expression::Name(name) = node { Some(name) } else { None })
    }

    fn resolve<New, Error>(self, find: &impl Fn(Name) -> Result<New, Error>) -> Result<Expression<New>, Error> {
        let inner = |inner: Box<Self>| inner.resolve(find).map(Box::new);
        Ok(match self {
            Expression::Integer(value) => Expression::Integer(value),
            Expression::Bits(value) => Expression::Bits(value),
            Expression::Float(value) => Expression::Float(value),
            Expression::Name(name) => Expression::Name(find(name)?),
            Expression::Negated(operand) => Expression::Negated(inner(operand)?),
            Expression::Inverted(operand) => Expression::Inverted(inner(operand)?),
            Expression::Binary(operator, left, right) => Expression::Binary(operator, inner(left)?, inner(right)?),
        })
    }
}

impl<Name> Shape<Expression<Name>> {
    pub fn expressions(&self) -> Vec<&Expression<Name>> {
        match self {
            Shape::Value(only) | Shape::Buffer(only) => vec![only],
            Shape::Range(low, high) => vec![low, high],
            Shape::Text(_) | Shape::String(_) => Vec::new(),
        }
    }

    pub fn names(&self) -> impl Iterator<Item = &Name> {
        self.expressions().into_iter().flat_map(Expression::names)
    }

    pub fn resolve<New, Error>(
        self,
        find: impl Fn(Name) -> Result<New, Error>,
    ) -> Result<Shape<Expression<New>>, Error> {
        Ok(match self {
            Shape::Value(value) => Shape::Value(value.resolve(&find)?),
            Shape::Range(low, high) => Shape::Range(low.resolve(&find)?, high.resolve(&find)?),
            Shape::Text(bytes) => Shape::Text(bytes),
            Shape::String(length) => Shape::String(length),
            Shape::Buffer(size) => Shape::Buffer(size.resolve(&find)?),
        })
    }
}
