// Stands for the standard `test` module, since qsym runs each test itself.
export @symbol("qsym.expect_abort") fn expectabort() void;
export @symbol("qsym.skip") fn skip(reason: str) never;
export fn require(keywords: str...) void = skip("it asks for a keyword");
export fn current() str = "test";
