//! A graph of branches and short loops, with a few edges bent so that not all of it is structured.

use fastrand::Rng;

#[derive(Clone, Copy)]
pub enum Exit {
    Jump(usize),
    Branch(usize, usize),
    /// Counts a loop down, and takes the first edge while rounds are left. Every cycle passes one of these.
    Count(usize, usize, usize),
    Return,
}

pub struct Node {
    pub exit: Exit,
    /// The loop whose counter is set here.
    pub starts_loop: Option<usize>,
    /// These are empty for a block that is never reached. A block dominates itself.
    pub predecessors: Vec<usize>,
    pub dominators: Vec<usize>,
}

pub struct Flow {
    pub nodes: Vec<Node>,
    pub loops: usize,
    /// How many constructs in a hundred are loops.
    share_of_loops: u32,
}

impl Exit {
    fn targets(self) -> Vec<usize> {
        match self {
            Exit::Jump(target) => vec![target],
            Exit::Branch(first, second) | Exit::Count(_, first, second) => vec![first, second],
            Exit::Return => Vec::new(),
        }
    }
}

impl Flow {
    pub fn draw(random: &mut Rng, constructs: usize, share_of_loops: u32) -> Flow {
        let mut flow = Flow { nodes: Vec::new(), loops: 0, share_of_loops };
        flow.region(random, constructs);
        for _ in 0..random.usize(..5).saturating_sub(2) {
            flow.bend_edge(random);
        }
        flow.analyse();
        flow
    }

    fn add(&mut self) -> usize {
        self.nodes.push(Node { exit: Exit::Return, starts_loop: None, predecessors: vec![], dominators: vec![] });
        self.nodes.len() - 1
    }

    /// Gives its first block and its last, which returns until it is told otherwise.
    fn region(&mut self, random: &mut Rng, mut constructs: usize) -> (usize, usize) {
        let first = self.add();
        let mut last = first;
        while constructs > 0 {
            let inner = random.usize(..constructs);
            constructs -= inner + 1;
            last = match random.u32(..100) < self.share_of_loops {
                true => self.cycle(random, last, inner),
                false => self.branch(random, last, inner),
            };
        }
        (first, last)
    }

    fn branch(&mut self, random: &mut Rng, head: usize, inner: usize) -> usize {
        let has_two_arms = random.u32(..3) > 0;
        let in_first = if has_two_arms { random.usize(..=inner) } else { inner };
        let one = self.region(random, in_first);
        let other = has_two_arms.then(|| self.region(random, inner - in_first));
        let join = self.add();
        let mut targets = [one.0, other.map_or(join, |(start, _)| start)];
        random.shuffle(&mut targets);
        self.nodes[head].exit = Exit::Branch(targets[0], targets[1]);
        let returns_early = random.u32(..8) == 0;
        for (_, end) in other.into_iter().chain((!returns_early).then_some(one)) {
            self.nodes[end].exit = Exit::Jump(join);
        }
        join
    }

    fn cycle(&mut self, random: &mut Rng, before: usize, inner: usize) -> usize {
        let number = self.loops;
        self.loops += 1;
        let test = random.bool().then(|| self.add());
        let (start, end) = self.region(random, inner);
        let after = self.add();
        self.nodes[before].starts_loop = Some(number);
        self.nodes[before].exit = Exit::Jump(test.unwrap_or(start));
        self.nodes[end].exit = Exit::Jump(test.unwrap_or(start));
        self.nodes[test.unwrap_or(end)].exit = Exit::Count(number, start, after);
        after
    }

    /// Only edges that go forwards change, and they still do.
    fn bend_edge(&mut self, random: &mut Rng) {
        let from = random.usize(..self.nodes.len());
        let Some(to) = random.choice(from + 1..self.nodes.len().min(from + 5)) else { return };
        self.nodes[from].exit = match self.nodes[from].exit {
            Exit::Jump(next) if next > from && random.bool() => Exit::Branch(next, to),
            Exit::Jump(next) if next > from => Exit::Branch(to, next),
            Exit::Branch(first, _) => Exit::Branch(first, to),
            exit => exit,
        };
    }

    fn reached_without(&self, avoided: Option<usize>) -> Vec<bool> {
        let (mut reached, mut pending) = (vec![false; self.nodes.len()], vec![0]);
        while let Some(at) = pending.pop() {
            if Some(at) != avoided && !std::mem::replace(&mut reached[at], true) {
                pending.extend(self.nodes[at].exit.targets());
            }
        }
        reached
    }

    fn analyse(&mut self) {
        let reached = self.reached_without(None);
        for at in (0..self.nodes.len()).filter(|&at| reached[at]) {
            let mut targets = self.nodes[at].exit.targets();
            targets.dedup();
            targets.into_iter().for_each(|target| self.nodes[target].predecessors.push(at));
            for (other, is_reached_without) in self.reached_without(Some(at)).into_iter().enumerate() {
                self.nodes[other].dominators.extend((reached[other] && !is_reached_without).then_some(at));
            }
        }
    }
}
