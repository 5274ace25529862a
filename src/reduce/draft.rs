//! IL as definitions, blocks and lines of words. Unlike a parsed module it keeps every word, and may be invalid.

use std::fmt::{self, Write};
use std::rc::Rc;

use crate::source::{Diagnostic, FileId, Sources};
use crate::syntax::{Lexer, Token};

pub type Word = Rc<str>;

#[derive(Clone, Default, PartialEq)]
pub struct Line(pub Vec<Word>);

#[derive(Clone, Default)]
pub struct Draft {
    /// Shared, so that an edit copies only the definition that it changes.
    pub definitions: Vec<Rc<Definition>>,
}

#[derive(Clone, Default)]
pub struct Definition {
    /// All of a type or of data, and of a function what stands before its brace.
    pub heading: Line,
    pub blocks: Vec<Block>,
}

#[derive(Clone)]
pub struct Block {
    pub label: Word,
    /// The phis, then the instructions.
    pub lines: Vec<Line>,
    /// Falling through is spelt out.
    pub jump: Line,
}

/// Each edit must make this smaller, so that the search ends.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct Size {
    lines: usize,
    words: usize,
    names: usize,
    /// Those of the constants other than 0 and 1.
    digits: usize,
}

pub fn is_temporary(word: &str) -> bool {
    word.starts_with('%')
}

pub fn is_number(word: &str) -> bool {
    word.starts_with(|first: char| first.is_ascii_digit() || first == '-')
        || word.starts_with("s_")
        || word.starts_with("d_")
}

impl Line {
    pub fn of(words: &[&str]) -> Line {
        Line(words.iter().map(|&word| word.into()).collect())
    }

    /// Empty past the end.
    pub fn word(&self, at: usize) -> &str {
        self.0.get(at).map_or("", |word| word)
    }

    /// The temporary that it assigns.
    pub fn result(&self) -> Option<&Word> {
        self.0.first().filter(|_| self.word(1) == "=")
    }

    pub fn is_phi(&self) -> bool {
        self.result().is_some() && self.word(3) == "phi"
    }

    /// Where the words start that it reads.
    pub fn first_operand(&self) -> usize {
        if self.result().is_some() { 4 } else { 1 }
    }

    pub fn operands(&self) -> &[Word] {
        self.0.get(self.first_operand()..).unwrap_or_default()
    }

    pub fn operands_mut(&mut self) -> &mut [Word] {
        let first = self.first_operand();
        self.0.get_mut(first..).unwrap_or_default()
    }

    pub fn labels(&self) -> impl Iterator<Item = &Word> {
        self.0.iter().filter(|word| word.starts_with('@'))
    }

    pub fn position(&self, word: &str) -> Option<usize> {
        self.0.iter().position(|own| **own == *word)
    }
}

impl Definition {
    pub fn lines(&self) -> impl Iterator<Item = &Line> {
        self.blocks.iter().flat_map(|block| block.lines.iter().chain([&block.jump]))
    }

    pub fn lines_mut(&mut self) -> impl Iterator<Item = &mut Line> {
        self.blocks.iter_mut().flat_map(|block| block.lines.iter_mut().chain([&mut block.jump]))
    }

    /// Each with its type.
    pub fn parameters(&self) -> impl Iterator<Item = (&Word, &Word)> {
        self.heading.0.windows(2).filter(|pair| is_temporary(&pair[1])).map(|pair| (&pair[1], &pair[0]))
    }

    /// The lines as they are printed. A jump to the next block needs none.
    fn body(&self) -> impl Iterator<Item = (&Block, Option<&Line>)> {
        self.blocks.iter().enumerate().map(|(at, block)| {
            let next = self.blocks.get(at + 1).map(|next| &*next.label);
            let falls_through = block.jump.word(0) == "jmp" && Some(block.jump.word(1)) == next;
            (block, Some(&block.jump).filter(|_| !falls_through))
        })
    }

    fn add_line(&mut self, line: Line) {
        if line.word(0).starts_with('@') {
            if let Some(last) = self.blocks.last_mut().filter(|last| last.jump.0.is_empty()) {
                last.jump = Line::of(&["jmp", line.word(0)]);
            }
            self.blocks.push(Block { label: line.0[0].clone(), lines: Vec::new(), jump: Line::default() });
        } else if let Some(block) = self.blocks.last_mut() {
            match line.word(0) {
                "jmp" | "jnz" | "ret" | "hlt" => block.jump = line,
                _ => block.lines.push(line),
            }
        }
    }
}

impl Draft {
    /// The file must be valid.
    pub fn read(sources: &Sources, file: FileId) -> Result<Draft, Diagnostic> {
        let bytes = sources.bytes(file);
        let (mut draft, mut definition, mut line) = (Draft::default(), Definition::default(), Line::default());
        let (mut depth, mut is_function) = (0, false);
        for token in Lexer::new(file, bytes, false) {
            let (start, token, end) = token?;
            let mut is_over = false;
            match token {
                Token::OpenBrace if is_function => (definition.heading, depth) = (std::mem::take(&mut line), 1),
                Token::CloseBrace if is_function => is_over = true,
                Token::Newline if is_function && depth > 0 && !line.0.is_empty() => {
                    definition.add_line(std::mem::take(&mut line))
                }
                Token::Newline => {}
                _ => {
                    is_function |= matches!(token, Token::Function);
                    depth += i32::from(matches!(token, Token::OpenBrace));
                    depth -= i32::from(matches!(token, Token::CloseBrace));
                    is_over = matches!(token, Token::CloseBrace) && depth == 0 || line.word(0) == "dbgfile";
                    line.0.push(spell(&bytes[start as usize..end as usize]));
                }
            }
            if is_over {
                if !is_function {
                    definition.heading = std::mem::take(&mut line);
                }
                draft.definitions.push(Rc::new(std::mem::take(&mut definition)));
                (depth, is_function) = (0, false);
            }
        }
        Ok(draft)
    }

    pub fn size(&self) -> Size {
        let mut size = Size { lines: 0, words: 0, names: 0, digits: 0 };
        for definition in &self.definitions {
            size.lines += definition.blocks.len();
            for line in definition.lines().chain([&definition.heading]) {
                size.lines += 1;
                size.words += line.0.len();
                for word in line.operands() {
                    size.names += usize::from(word.starts_with(['%', '$']));
                    size.digits += if is_number(word) && !matches!(&**word, "0" | "1") { word.len() } else { 0 };
                }
            }
        }
        size
    }
}

/// Only a string can hold bytes that are not UTF-8, and there an escape means the same.
fn spell(bytes: &[u8]) -> Word {
    let mut text = String::new();
    for chunk in bytes.utf8_chunks() {
        text += chunk.valid();
        text.extend(chunk.invalid().iter().map(|byte| format!("\\{byte:03o}")));
    }
    text.into()
}

impl fmt::Display for Line {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        for (at, word) in self.0.iter().enumerate() {
            let before = self.word(at.wrapping_sub(1));
            let is_joined = matches!(&**word, "," | "(" | ")") || before == "(" || at == 2 && self.result().is_some();
            if at > 0 && !is_joined {
                out.write_char(' ')?;
            }
            out.write_str(word)?;
        }
        Ok(())
    }
}

impl fmt::Display for Draft {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        for definition in &self.definitions {
            if definition.blocks.is_empty() {
                writeln!(out, "{}", definition.heading)?;
                continue;
            }
            writeln!(out, "{} {{", definition.heading)?;
            for (block, jump) in definition.body() {
                writeln!(out, "{}", block.label)?;
                block.lines.iter().chain(jump).try_for_each(|line| writeln!(out, "\t{line}"))?;
            }
            writeln!(out, "}}")?;
        }
        Ok(())
    }
}
