//! Runs the target that `FUZZ_TARGET` names under libFuzzer, after adding its seeds to the folder `FUZZ_CORPUS`.

#![no_main]

use std::{env, fs, path::PathBuf, sync::LazyLock};

use hookctl_fuzz::{Site, TARGETS, Target};

static SITE: LazyLock<Site> = LazyLock::new(Site::create);
static TARGET: LazyLock<&Target> = LazyLock::new(|| {
    let name = env::var("FUZZ_TARGET").unwrap_or_default();
    TARGETS.iter().find(|target| target.name == name).expect("FUZZ_TARGET names a target")
});

fn sow() {
    let corpus = PathBuf::from(env::var_os("FUZZ_CORPUS").expect("FUZZ_CORPUS names a folder"));
    for (number, seed) in (TARGET.seeds)(&SITE).iter().enumerate() {
        fs::write(corpus.join(format!("seed-{number}")), seed).unwrap();
    }
}

libfuzzer_sys::fuzz_target!(init: sow(), |bytes: &[u8]| (TARGET.check)(&SITE, bytes));
