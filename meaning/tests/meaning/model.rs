use std::{fs, time::SystemTime};

use half::{bf16, f16};
use hookctl_meaning::{Model, installed, remove};
use serde_json::json;

use crate::tiny::{Tiny, WIDTH, weights};

fn embed(tiny: &Tiny, text: &str) -> Vec<f32> {
    tiny.install_in(&tiny.models).unwrap();
    Model::load(&tiny.models).unwrap().embed(text).unwrap()
}

#[test]
fn any_text_gives_a_unit_vector() {
    let model = Model::load(&Tiny::installed(1).models).unwrap();
    for text in ["", "the build fails", "\0\n未知", &"é cache ".repeat(10_000)] {
        let vector = model.embed(text).unwrap();
        assert_eq!(vector.len(), WIDTH);
        assert!((vector.iter().map(|x| x * x).sum::<f32>() - 1.0).abs() < 1e-5);
    }
}

#[test]
fn words_their_order_and_the_pooling_all_count() {
    let tiny = Tiny::new(1);
    let vector = embed(&tiny, "build fails");
    assert_eq!(vector, embed(&tiny, "build  fails"));
    assert_ne!(vector, embed(&tiny, "build works"));
    assert_ne!(vector, embed(&tiny, "fails build"));
    tiny.write("1_Pooling/config.json", &json!({"pooling_mode_cls_token": true, "pooling_mode_mean_tokens": false}));
    assert_ne!(vector, embed(&tiny, "build fails"));
}

#[test]
fn half_precision_weights_under_a_prefix_give_nearly_the_same_vector() {
    let tiny = Tiny::new(1);
    let full = embed(&tiny, "the cache works");
    let prefixed = weights(1).into_iter().map(|(name, tensor)| (format!("bert.{name}"), tensor)).collect();
    let assert_near = |tolerance: f32| {
        let half = embed(&tiny, "the cache works");
        assert!(full != half && full.iter().zip(&half).all(|(a, b)| (a - b).abs() < tolerance), "{full:?} {half:?}");
    };
    tiny.save_as(&prefixed, "F16", |value| f16::from_f32(value).to_le_bytes());
    assert_near(0.01);
    tiny.save_as(&prefixed, "BF16", |value| bf16::from_f32(value).to_le_bytes());
    assert_near(0.05);
}

#[test]
fn any_damage_to_an_installed_file_is_named() {
    let tiny = Tiny::installed(1);
    let mut rng = fastrand::Rng::with_seed(3);
    for name in ["config.json", "tokenizer.json", "model.safetensors"] {
        let path = tiny.folders()[0].join(name);
        let intact = fs::read(&path).unwrap();
        for round in 0..10 {
            let (mut bytes, at) = (intact.clone(), rng.usize(..intact.len()));
            match round {
                0 => fs::remove_file(&path).unwrap(),
                1 => fs::write(&path, &bytes[..at]).unwrap(),
                _ => {
                    bytes[at] ^= 1 << rng.u8(..8);
                    fs::write(&path, bytes).unwrap();
                }
            }
            let error = Model::load(&tiny.models).unwrap_err().to_string();
            assert!(error.contains(name) && error.contains("hookctl model install"), "{error}");
        }
        fs::write(&path, intact).unwrap();
    }
    assert!(Model::load(&tiny.models).is_ok());
}

#[test]
fn weights_overwritten_while_loaded_give_an_error() {
    let tiny = Tiny::installed(1);
    let model = Model::load(&tiny.models).unwrap();
    let file = fs::File::options().write(true).open(tiny.folders()[0].join("model.safetensors")).unwrap();
    file.set_modified(SystemTime::UNIX_EPOCH).unwrap();
    assert!(model.embed("build").unwrap_err().message.contains("changed while in use"));
}

#[test]
fn a_damaged_manifest_can_be_replaced_or_removed() {
    let tiny = Tiny::installed(1);
    let damage = || fs::write(tiny.models.join("installed.json"), "{").unwrap();
    damage();
    assert!(installed(&tiny.models).unwrap_err().message.contains("damaged"));
    assert_eq!(tiny.install_in(&tiny.models).ok(), installed(&tiny.models).unwrap());
    damage();
    assert!(remove(&tiny.models).unwrap());
    assert!(tiny.folders().is_empty());
}

/// Recorded from code whose vectors for all-MiniLM-L6-v2 agreed with ONNX Runtime's to six places. Stored vectors
/// stay comparable with new ones only while this holds.
#[test]
fn the_arithmetic_stays_the_same() {
    let recorded = [-0.03642, -0.16165, -0.11346, 0.35192, 0.39227, 0.77111, 0.16286, -0.24659];
    let vector = embed(&Tiny::new(1), "the build fails");
    assert!(vector.iter().zip(recorded).all(|(a, b)| (a - b).abs() < 1e-4), "{vector:.5?}");
}
