//! What lets `combine` tell that two reports are parts of one run.

use sha2::{Digest, Sha256};

use crate::machine::{Image, Settings};
use crate::query::Options;
use crate::record::ShardStamp;

/// File names and budgets may differ between machines; whatever shapes the tree may not.
pub fn stamp(image: &Image, options: &Options) -> Option<ShardStamp> {
    let shard = options.shard?;
    let settings =
        Settings { record_events: false, record_blocks: false, record_cores: false, ..image.settings.clone() };
    let version = (env!("CARGO_PKG_VERSION"), crate::solver::z3_version());
    let mut hash = Sha256::new_with_prefix(format!("{:?}", (version, settings, &options.inputs, options.z3_only)));
    for bytes in image.program.sources.contents() {
        hash.update(Sha256::digest(bytes));
    }
    Some(ShardStamp { index: shard.index, count: shard.count, run: hex::encode(hash.finalize()) })
}
