//! Checks each `--arg` against the function's parameters.

use crate::error::Error;
use crate::harness::positions;
use crate::inputs::{Binding, Shape};
use crate::ir::{AbiType, Class, Function};
use crate::load::nearest;
use crate::program::Program;
use crate::source::Diagnostic;
use crate::source::description::Form;
use crate::syntax::{Expression, Operator, parse_shape};
use crate::target::Target;

const LONGEST_STRING: u64 = 1 << 24;
const FORMS: &str = "the forms are n=5, n=0..64, s=str:8, s='\"text\"', p=buf:64, p=buf:n and a=b+1";

pub fn resolve(program: &Program, function: &Function, texts: &[String]) -> Result<Vec<Binding>, Error> {
    let bindings: Vec<Binding> = texts.iter().map(|text| parse(program, function, text)).collect::<Result<_, _>>()?;
    let is_dependent = |position: usize| {
        let last = bindings.iter().rfind(|binding| binding.parameter == position);
        last.is_some_and(|binding| binding.shape.names().next().is_some())
    };
    match bindings.iter().find(|binding| binding.shape.names().any(|&position| is_dependent(position))) {
        Some(binding) => Err(refuse(&binding.text, "it names a parameter that is itself given by others")),
        None => Ok(bindings),
    }
}

fn refuse(text: &str, why: &str) -> Error {
    Error::new(format!("`--arg {text}` does not fit: {why}"))
}

fn parse(program: &Program, function: &Function, text: &str) -> Result<Binding, Error> {
    let (name, value) =
        text.split_once('=').ok_or_else(|| Error::with_help(format!("`--arg {text}` has no `=`"), FORMS))?;
    let parameter = find_parameter(function, name.trim())?;
    let shape = parse_shape(value).map_err(|offset| {
        let column = name.len() + offset + 2;
        Error::with_help(format!("`--arg {text}` cannot be read from column {column}"), FORMS)
    })?;
    let shape = shape.resolve(|name| find_parameter(function, name))?;
    match slice_misfit(program, function, parameter, &shape)
        .unwrap_or_else(|| misfit(program.target, function, &function.parameters[parameter].0, &shape))
    {
        Some(why) => Err(refuse(text, why)),
        None => Ok(Binding { parameter, shape, text: text.into() }),
    }
}

fn find_parameter(function: &Function, name: &str) -> Result<usize, Error> {
    let names: Vec<&str> =
        function.parameters.iter().map(|(_, temp)| &*function.temporaries[temp.0 as usize].name).collect();
    let plain = name.strip_prefix(&format!("{}:", function.name)).unwrap_or(name).trim_start_matches('%');
    let by_position = plain.trim_start_matches("arg").parse().ok().and_then(|position: usize| position.checked_sub(1));
    let found = names.iter().position(|&known| known == plain).or(by_position.filter(|&at| at < names.len()));
    found.ok_or_else(|| {
        let title = format!("`{}` has no parameter `{name}`", function.name);
        let advice = Diagnostic::new(title).help(nearest(plain, &names, "parameters"));
        advice.note("a parameter may also be given by its position, from 1").into()
    })
}

/// `None` if the parameter is no slice.
fn slice_misfit(
    program: &Program,
    function: &Function,
    position: usize,
    shape: &Shape<usize>,
) -> Option<Option<&'static str>> {
    let (signature, description) = program.signature(function)?;
    let own = signature.parameters.iter().find(|own| positions(function, own) == [position])?;
    let Form::Slice { element, is_text } = description.underlying(own.of)?.form else { return None };
    Some(match shape {
        Shape::Text(bytes) if is_text && str::from_utf8(bytes).is_err() => Some("the text is not UTF-8"),
        Shape::Text(_) if description.underlying(element)?.size != 1 => Some("the elements are not bytes"),
        Shape::Text(_) | Shape::String(..=LONGEST_STRING) => None,
        Shape::Buffer(count) if constant(count).is_some_and(|count| (0..=LONGEST_STRING.into()).contains(&count)) => {
            None
        }
        _ => Some("a slice takes str:N, buf:N or a text, with a number N of at most 16777216"),
    })
}

fn misfit(target: Target, function: &Function, abi: &AbiType, shape: &Shape<usize>) -> Option<&'static str> {
    let class = abi.class();
    match shape {
        _ if matches!(abi, AbiType::Aggregate(_)) => Some("the parameter is an aggregate"),
        Shape::Text(_) | Shape::String(_) | Shape::Buffer(_) if class != Class::of_pointers(target) => {
            Some(match target.is_32_bit() {
                true => "the parameter is not a word, so it cannot be a pointer",
                false => "the parameter is not a long, so it cannot be a pointer",
            })
        }
        Shape::String(length) if *length > LONGEST_STRING => Some("a string has at most 16777216 bytes"),
        Shape::Range(low, high) if constant(low).zip(constant(high)).is_some_and(|(low, high)| low > high) => {
            Some("the range is empty")
        }
        _ => shape.expressions().into_iter().find_map(|expression| expression_misfit(function, class, expression)),
    }
}

fn constant(expression: &Expression<usize>) -> Option<i128> {
    match expression {
        Expression::Integer(value) | Expression::Bits(value) => Some((*value).into()),
        Expression::Negated(inner) => constant(inner).map(|value| -value),
        _ => None,
    }
}

fn expression_misfit(function: &Function, class: Class, expression: &Expression<usize>) -> Option<&'static str> {
    let arithmetic = [Operator::Add, Operator::Subtract, Operator::Multiply];
    expression.nodes().into_iter().find_map(|node| match node {
        Expression::Float(_) if !class.is_float() => Some("the parameter is an integer"),
        Expression::Integer(_) if class.is_float() => None,
        Expression::Integer(value) | Expression::Bits(value) if *value > crate::term::mask(class.bits()) => {
            Some("a number has more than the parameter's 32 bits")
        }
        Expression::Inverted(_) if class.is_float() => Some("a float has only +, - and *"),
        Expression::Binary(operator, ..) if class.is_float() && !arithmetic.contains(operator) => {
            Some("a float has only +, - and *")
        }
        Expression::Name(position) => {
            let other = function.parameters[*position].0.class();
            (other != class && (other.is_float() || class.is_float()))
                .then_some("it names a parameter of another class")
        }
        _ => None,
    })
}
