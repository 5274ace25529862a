mod ir;
mod source;
mod syntax;
