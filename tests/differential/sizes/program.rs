//! Small C programs that walk a string or a list, or that keep state between calls.

use std::fmt::Write;

use fastrand::Rng;

pub const VARIABLES: usize = 3;
/// The values of an item that a program may test for.
pub const LETTERS: [u32; 3] = [1, 2, 3];

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Kind {
    String,
    GivenList,
    /// It makes a list of any length, walks that, and frees it.
    BuiltList {
        appends: bool,
    },
    /// Two functions, which share the variables.
    Calls,
}

#[derive(Clone, Copy)]
pub enum Atom {
    Variable(usize),
    Constant(u32),
    /// The byte, the node's value or the argument that is being looked at.
    Item,
}

#[derive(Clone, Copy)]
pub enum Condition {
    Less(Atom, Atom),
    Equal(Atom, Atom),
    /// Another item follows this one.
    HasNext,
}

pub enum Statement {
    /// The variable becomes the result of C's operator.
    Set(usize, Atom, char, Atom),
    If(Condition, Vec<Statement>, Vec<Statement>),
    /// Writes to the fixed buffer, at this variable.
    Store(usize),
    Abort,
    Advance,
}

pub struct Program {
    pub name: String,
    pub kind: Kind,
    pub capacity: u32,
    /// The body of the loop and what follows that, or the bodies of the two functions.
    pub bodies: [Vec<Statement>; 2],
}

struct Generator {
    random: Rng,
    kind: Kind,
    capacity: u32,
    has_item: bool,
}

impl Generator {
    /// Near the capacity, so that many programs are only just safe, or only just not.
    fn limit(&mut self) -> Atom {
        Atom::Constant(self.capacity + [0, 0, 0, 1, 2][self.random.usize(..5)] - self.random.u32(..2))
    }

    fn variable(&mut self) -> usize {
        self.random.usize(..VARIABLES).min(self.random.usize(..VARIABLES))
    }

    fn condition(&mut self) -> Condition {
        let own = Atom::Variable(self.variable());
        match self.random.u32(..6) {
            0..3 if self.has_item => Condition::Equal(Atom::Item, Atom::Constant(LETTERS[self.random.usize(..3)])),
            0 | 3 => Condition::Equal(own, Atom::Constant(self.random.u32(..3))),
            1 | 4 => Condition::Less(own, self.limit()),
            _ => Condition::Less(own, Atom::Variable(self.variable())),
        }
    }

    fn statements(&mut self, depth: u32) -> Vec<Statement> {
        (0..self.random.u32(1..4 - depth.min(2))).flat_map(|_| self.statement(depth)).collect()
    }

    fn statement(&mut self, depth: u32) -> Vec<Statement> {
        use Statement::{Abort, Advance, If, Set, Store};
        let at = self.variable();
        let (own, other, step) =
            (Atom::Variable(at), Atom::Variable(self.variable()), Atom::Constant(1 + self.random.u32(..5) / 4));
        let rise = Set(at, own, '+', step);
        let walks = self.has_item && self.kind != Kind::Calls;
        vec![match self.random.u32(..16) {
            0..3 if depth < 2 => If(self.condition(), self.statements(depth + 1), self.statements(depth + 1)),
            0..3 | 15 => Set(at, Atom::Constant(self.random.u32(..3)), '+', Atom::Constant(0)),
            3..6 => If(Condition::Less(own, self.limit()), vec![Store(at), rise], Vec::new()),
            6 | 7 => If(Condition::Less(Atom::Constant(0), own), vec![Set(at, own, '-', step), Store(at)], Vec::new()),
            8 => return vec![rise, Set(at, own, '%', self.limit())],
            9 => Store(at),
            10 => rise,
            11 => Set(at, other, '+', Atom::Constant(self.random.u32(..2))),
            12 => If(Condition::Less(self.limit(), own), vec![Abort], Vec::new()),
            // A list that is given is null only where the code tests for that, so it is never walked blindly.
            13 if walks && self.kind != Kind::GivenList && depth > 0 => Advance,
            13 | 14 if walks => If(Condition::HasNext, vec![Advance], Vec::new()),
            _ => If(Condition::Less(own, other), vec![rise], Vec::new()),
        }]
    }
}

pub fn generate(seed: u64) -> Program {
    let mut random = Rng::with_seed(seed);
    let kind = [Kind::String, Kind::GivenList, Kind::BuiltList { appends: random.bool() }, Kind::Calls];
    let (kind, capacity) = (kind[seed as usize % 4], [3, 5, 12, 40][random.usize(..4)]);
    let mut generator = Generator { random, kind, capacity, has_item: true };
    let first = generator.statements(0);
    generator.has_item = kind == Kind::Calls;
    Program { name: format!("p{seed}"), kind, capacity, bodies: [first, generator.statements(1)] }
}

impl Program {
    /// The names of its functions.
    pub fn entries(&self) -> Vec<String> {
        Vec::from_iter((0..if self.kind == Kind::Calls { 2 } else { 1 }).map(|at| format!("{}_{at}", self.name)))
    }

    fn atom(&self, atom: Atom) -> String {
        match (atom, self.kind) {
            (Atom::Variable(at), _) => format!("{}_v{at}", self.name),
            (Atom::Constant(value), _) => format!("{value}u"),
            (Atom::Item, Kind::String) => "(unsigned char)*at".into(),
            (Atom::Item, Kind::Calls) => "item".into(),
            (Atom::Item, _) => "at->value".into(),
        }
    }

    fn code(&self, statements: &[Statement]) -> String {
        let is_text = self.kind == Kind::String;
        let condition = |condition: Condition| match condition {
            Condition::Less(a, b) => format!("{} < {}", self.atom(a), self.atom(b)),
            Condition::Equal(a, b) => format!("{} == {}", self.atom(a), self.atom(b)),
            Condition::HasNext => if is_text { "at[1]" } else { "at->next" }.into(),
        };
        let line = |statement: &Statement| match statement {
            &Statement::Set(at, a, operator, b) => {
                format!("{} = {} {operator} {};\n", self.atom(Atom::Variable(at)), self.atom(a), self.atom(b))
            }
            Statement::If(test, then, otherwise) => {
                format!("if ({}) {{\n{}}} else {{\n{}}}\n", condition(*test), self.code(then), self.code(otherwise))
            }
            &Statement::Store(at) => format!("{}_buffer[{}] = 1;\n", self.name, self.atom(Atom::Variable(at))),
            Statement::Abort => "abort();\n".into(),
            Statement::Advance => if is_text { "at++;\n" } else { "at = at->next;\n" }.into(),
        };
        statements.iter().map(line).collect()
    }

    pub fn source(&self) -> String {
        let Program { name, capacity, .. } = self;
        let state = format!("unsigned {name}_v0 = 0, {name}_v1 = 0, {name}_v2 = 0");
        let buffer = format!("char {name}_buffer[{capacity}]");
        let [first, second] = [0, 1].map(|at| self.code(&self.bodies[at]));
        let walk = format!("{first}{}}}\n{second}", self.code(&[Statement::Advance]));
        let mut text = String::new();
        match self.kind {
            Kind::String => {
                write!(text, "void {name}_0(const char *at) {{\n{state};\n{buffer};\nwhile (*at) {{\n{walk}}}\n")
            }
            Kind::GivenList => {
                write!(text, "void {name}_0(const struct node *at) {{\n{state};\n{buffer};\nwhile (at) {{\n{walk}}}\n")
            }
            Kind::BuiltList { appends } => {
                let add = if appends { "*end = at, end = &at->next" } else { "at->next = list, list = at" };
                write!(
                    text,
                    "void {name}_0(const unsigned *values, size_t count) {{\n{state};\n{buffer};\n\
                     struct node *list = 0, **end = &list, *at;\n\
                     for (size_t i = 0; i < count; i++) {{\nat = malloc(sizeof *at);\n\
                     at->value = values[i], at->next = 0, {add};\n}}\nat = list;\nwhile (at) {{\n{walk}\
                     while (list) at = list, list = list->next, free(at);\n}}\n"
                )
            }
            Kind::Calls => write!(
                text,
                "static {state};\nstatic {buffer};\n\
                 void {name}_0(unsigned item) {{\n{first}}}\nvoid {name}_1(unsigned item) {{\n{second}}}\n"
            ),
        }
        .unwrap();
        text
    }
}
