//! Every fuzz target, on its seeds, on seeded mutations of them, and on the inputs that once broke it.

use std::{env, fs, path::Path, process::Command};

use fastrand::Rng;
use hookctl_fuzz::{Site, TARGETS};

const MUTATIONS: usize = 150;
const TOKENS: [&str; 8] = ["0", "4294967295", "-1", "é", "\n", "\0", "\"", "\\u001b"];

fn mutated(seed: &[u8], random: &mut Rng) -> Vec<u8> {
    let mut bytes = seed.to_vec();
    for _ in 0..random.usize(1..4) {
        let at = random.usize(..=bytes.len());
        let end = bytes.len().min(at + random.usize(..4));
        bytes.splice(at..end, TOKENS[random.usize(..TOKENS.len())].bytes().take(random.usize(..12)));
    }
    bytes
}

/// The daemon runs in the test's own process, which therefore needs a home of its own.
#[test]
fn every_target_holds() {
    if env::var_os("FUZZ_HOME").is_none() {
        let home = tempfile::tempdir().unwrap();
        let mut copy = Command::new(env::current_exe().unwrap());
        copy.env_clear()
            .env("PATH", env::var_os("PATH").unwrap())
            .envs(["HOME", "FUZZ_HOME"].map(|name| (name, home.path())));
        return assert!(copy.status().unwrap().success());
    }
    let mut random = Rng::with_seed(1);
    for target in &TARGETS {
        let site = Site::create();
        let seeds = (target.seeds)(&site);
        let found = fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("found").join(target.name));
        let found = found.into_iter().flatten().map(|entry| fs::read(entry.unwrap().path()).unwrap());
        let mutations = seeds.iter().cycle().take(MUTATIONS).map(|seed| mutated(seed, &mut random));
        seeds.iter().cloned().chain(found).chain(mutations).for_each(|input| (target.check)(&site, &input));
    }
}
