use std::fs;

use hookctl_meaning::{Model, install, installed, remove};
use serde_json::json;

use crate::tiny::{Tiny, WIDTH, config, weights};

#[test]
fn a_model_is_installed_replaced_and_removed() {
    let tiny = Tiny::new(1);
    assert_eq!((installed(&tiny.models), remove(&tiny.models)), (Ok(None), Ok(false)));
    assert!(Model::load(&tiny.models).unwrap_err().to_string().contains("hookctl model install"));

    let first = tiny.install_in(&tiny.models).unwrap();
    assert_eq!((first.name.as_str(), first.dimensions), ("tiny", WIDTH));
    assert_eq!(tiny.install_in(&tiny.models).unwrap(), first, "the same files keep their vectors");

    let loaded = Model::load(&tiny.models).unwrap();
    let before = loaded.embed("cache").unwrap();
    fs::create_dir(tiny.models.join("model-interrupted")).unwrap();
    let second = Tiny::new(2).install_in(&tiny.models).unwrap();
    assert_ne!(second.fingerprint, first.fingerprint);
    assert_eq!(installed(&tiny.models).unwrap(), Some(second));
    assert_eq!(tiny.folders().len(), 1);
    assert_eq!(loaded.embed("cache").unwrap(), before, "a loaded model outlives its files");

    assert!(remove(&tiny.models).unwrap());
    assert_eq!((installed(&tiny.models), remove(&tiny.models)), (Ok(None), Ok(false)));
    assert!(tiny.folders().is_empty());
}

#[test]
fn an_unusable_model_is_refused_and_the_old_one_stays() {
    fn set(tiny: &Tiny, key: &str, value: serde_json::Value) {
        let mut config = config();
        config[key] = value;
        tiny.write("config.json", &config);
    }
    let old = Tiny::installed(1);
    let before = Model::load(&old.models).unwrap();
    let refused = |cause: &str, spoil: fn(&Tiny)| {
        let new = Tiny::new(2);
        spoil(&new);
        let error = new.install_in(&old.models).unwrap_err();
        assert!(error.message.contains(cause) && error.hint.is_some(), "{error}");
        assert_eq!(Model::load(&old.models).unwrap().installed(), before.installed());
        assert_eq!(old.folders().len(), 1);
    };
    refused("no tokenizer.json", |new| fs::remove_file(new.source.join("tokenizer.json")).unwrap());
    refused("tokenizer.json", |new| new.write("tokenizer.json", &"{}"));
    refused("mpnet", |new| set(new, "model_type", json!("mpnet")));
    refused("num_attention_heads", |new| set(new, "num_attention_heads", json!(0)));
    refused("encoder.layer.2", |new| set(new, "num_hidden_layers", json!(3)));
    refused("shape", |new| set(new, "hidden_size", json!(4)));
    refused("Dense", |new| new.write("modules.json", &json!([{"type": "sentence_transformers.models.Dense"}])));
    refused("max_tokens", |new| new.write("1_Pooling/config.json", &json!({"pooling_mode_max_tokens": true})));
    refused("git lfs pull", |new| new.write("model.safetensors", &"version 1 of a pointer"));
    refused("cut short", |new| {
        let file = fs::File::options().write(true).open(new.source.join("model.safetensors")).unwrap();
        file.set_len(file.metadata().unwrap().len() - 4).unwrap();
    });
    refused("no usable vector", |new| {
        new.save_as(&weights(2), "F32", |_| f32::NAN.to_le_bytes());
    });
    refused("output.dense.weight has the shape", |new| {
        let mut weights = weights(2);
        weights.get_mut("encoder.layer.1.output.dense.weight").unwrap().0.reverse();
        new.save(&weights);
    });
}

#[test]
fn a_missing_folder_is_not_taken_for_a_name() {
    let tiny = Tiny::new(1);
    let error = install(tiny.source.join("absent").to_str().unwrap(), &tiny.models, &mut |_, _, _| ()).unwrap_err();
    assert!(error.message.contains("neither a folder"), "{error}");
}

#[test]
fn an_install_under_way_is_left_alone() {
    let tiny = Tiny::new(1);
    let mut refusals = Vec::new();
    let mut interfere =
        |_: &str, _, _| refusals.extend([remove(&tiny.models).err(), tiny.install_in(&tiny.models).err()]);
    install(tiny.source.to_str().unwrap(), &tiny.models, &mut interfere).unwrap();
    assert!(!refusals.is_empty());
    assert!(refusals.into_iter().all(|error| error.unwrap().message.contains("being installed")));
}
