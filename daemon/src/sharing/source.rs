//! Reads the records of a JSON or SQLite export, one at a time.

use std::{
    fmt,
    fs::File,
    io::{BufReader, Read},
    path::Path,
};

use encoding_rs_io::DecodeReaderBytesBuilder;
use hookctl_wire::{Error, Result};
use serde::{
    Deserialize,
    de::{self, DeserializeSeed, IgnoredAny, MapAccess, SeqAccess, Visitor},
};
use serde_json::Value;

use super::{FORMAT, LISTS, VERSION};
use crate::store::export::{ExportDb, MAGIC};

type Visit<'a> = &'a mut dyn FnMut(&str, Value) -> Result<()>;

fn check_header(format: &str, version: u64) -> Result<()> {
    if format != FORMAT {
        return Err(Error::invalid("it is not a hookctl export"));
    }
    if version > VERSION.into() {
        return Err(Error::invalid(format!("it has version {version}, from a newer hookctl"))
            .hint("Nothing was stored. Upgrade hookctl."));
    }
    Ok(())
}

pub fn decoded(bytes: impl Read) -> impl Read {
    BufReader::new(DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(bytes))
}

pub fn read(file: &Path, visit: Visit) -> Result<()> {
    let mut start = Vec::new();
    File::open(file)?.take(MAGIC.len() as u64).read_to_end(&mut start)?;
    if start == MAGIC {
        let (db, format, version) = ExportDb::open(file)?;
        check_header(&format, version)?;
        return LISTS.iter().try_for_each(|list| db.each(list, |record| visit(list, record)));
    }
    #[derive(Deserialize)]
    struct Header {
        #[serde(default)]
        format: String,
        #[serde(default)]
        version: u64,
    }
    let open = || File::open(file).map(decoded);
    let malformed = |error: serde_json::Error| Error::invalid(format!("it is not the JSON of an export: {error}"));
    let header: Header = serde_json::from_reader(open()?).map_err(malformed)?;
    check_header(&header.format, header.version)?;
    let mut records = Records { visit, list: String::new(), fault: None };
    let outcome = (&mut records).deserialize(&mut serde_json::Deserializer::from_reader(open()?));
    records.fault.map_or_else(|| outcome.map_err(malformed), Err)
}

/// Walks the top object, and hands on the records of each list one by one.
struct Records<'a> {
    visit: Visit<'a>,
    list: String,
    fault: Option<Error>,
}

impl<'de> DeserializeSeed<'de> for &mut Records<'_> {
    type Value = ();

    fn deserialize<D: de::Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        if self.list.is_empty() { deserializer.deserialize_map(self) } else { deserializer.deserialize_seq(self) }
    }
}

impl<'de> Visitor<'de> for &mut Records<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a list of records")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<(), A::Error> {
        while let Some(key) = map.next_key::<String>()? {
            self.list = key;
            if LISTS.contains(&self.list.as_str()) {
                map.next_value_seed(&mut *self)?
            } else {
                map.next_value::<IgnoredAny>().map(drop)?
            }
        }
        Ok(())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut records: A) -> Result<(), A::Error> {
        while let Some(record) = records.next_element()? {
            (self.visit)(&self.list, record).map_err(|error| de::Error::custom(self.fault.insert(error)))?;
        }
        Ok(())
    }
}
