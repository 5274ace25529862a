#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() {
    let status = qsym::main();
    // SAFETY: `_exit` has no preconditions. `exit` would destroy Z3's globals under a worker that
    // was left in a query.
    unsafe { libc::_exit(status.into()) }
}
