//! Positions, JSON, XML and YAML, through the crate's public interface.

mod json;
mod position;
mod xml;
mod yaml;

use proptest::test_runner::{Config, RngSeed};

fn seeded() -> Config {
    Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, cases: 500, ..Config::default() }
}
