//! The section in which an object carries its bitcode. `docs/commands.md` gives the layout.

use crate::options::Settings;
use adcc_pass::Outcome;
use anyhow::{Context, Result, bail, ensure};
use xxhash_rust::xxh3::xxh3_64;

pub const NAME: &str = ".adcc.bc";

const MAGIC: &[u8; 4] = b"ADCC";
const VERSION: u32 = 1;
pub const DAMAGED: &str = "its adcc section is damaged; compile it again";

/// What one source file leaves for the link step.
pub struct Record<'a> {
    pub settings: Settings,
    pub outcome: Outcome,
    pub bitcode: &'a [u8],
}

/// Tells a record from all others in a program. It is also the record's checksum.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct UnitId(pub u64);

impl UnitId {
    /// The hidden symbol by which other objects reach something that is local to this unit.
    pub fn alias_of(self, local: &str) -> String {
        format!("{local}.adcc.{:016x}", self.0)
    }

    /// A symbol that the unit's object defines, and no other does.
    pub fn witness_symbol(self) -> String {
        self.alias_of("this.file")
    }

    /// A symbol that the unit's object defines if it has deferred entries.
    pub fn requests_symbol(self) -> String {
        self.alias_of("requests")
    }
}

impl Record<'_> {
    pub fn encode(&self) -> (UnitId, Vec<u8>) {
        let mut manifest = String::new();
        manifest.extend(self.settings.words().map(|word| format!("setting {word}\n")));
        let Outcome { deferred, provisional, tentative, assumed, .. } = &self.outcome;
        for (key, names) in
            [("deferred", deferred), ("provisional", provisional), ("tentative", tentative), ("assumed", assumed)]
        {
            manifest.extend(names.iter().map(|name| format!("{key} {name}\n")));
        }
        let body = [manifest.as_bytes(), b"\0", self.bitcode].concat();
        let (length, checksum) = (body.len() as u64, xxh3_64(&body));
        let parts: [&[u8]; _] = [MAGIC, &VERSION.to_le_bytes(), &length.to_le_bytes(), &checksum.to_le_bytes(), &body];
        (UnitId(checksum), parts.concat())
    }
}

/// A record as it lies in a section. Its bitcode is not read until it is asked for.
pub struct StoredRecord<'a> {
    pub id: UnitId,
    pub settings: Settings,
    pub outcome: Outcome,
    body: &'a [u8],
    bitcode: &'a [u8],
}

impl<'a> StoredRecord<'a> {
    /// `ld -r` joins the sections of its inputs, so there may be several.
    pub fn all_in(mut section: &'a [u8]) -> Result<Vec<Self>> {
        let mut records = Vec::new();
        while !section.is_empty() {
            ensure!(take(&mut section)? == *MAGIC, DAMAGED);
            let version = u32::from_le_bytes(take(&mut section)?);
            ensure!(
                version == VERSION,
                "its adcc section has version {version}, and this adcc reads version {VERSION}; compile it again"
            );
            let length = usize::try_from(u64::from_le_bytes(take(&mut section)?))?;
            let id = UnitId(u64::from_le_bytes(take(&mut section)?));
            records.push(Self::from_body(id, section.split_off(..length).context(DAMAGED)?)?);
        }
        Ok(records)
    }

    fn from_body(id: UnitId, body: &'a [u8]) -> Result<Self> {
        let manifest = std::ffi::CStr::from_bytes_until_nul(body).ok().and_then(|text| text.to_str().ok());
        let manifest = manifest.context(DAMAGED)?;
        let (mut settings, mut outcome) = (Vec::new(), Outcome::default());
        for line in manifest.lines() {
            match line.split_once(' ') {
                Some(("setting", word)) => settings.push(word),
                Some(("deferred", entry)) => outcome.deferred.push(entry.to_owned()),
                Some(("provisional", entry)) => outcome.provisional.push(entry.to_owned()),
                Some(("tentative", entry)) => outcome.tentative.push(entry.to_owned()),
                Some(("assumed", name)) => outcome.assumed.push(name.to_owned()),
                _ => bail!(DAMAGED),
            }
        }
        Ok(Self { id, settings: Settings::select(settings), outcome, body, bitcode: &body[manifest.len() + 1..] })
    }

    /// The entries that the link step has to define.
    pub fn entries(&self) -> impl Iterator<Item = &String> {
        self.outcome.deferred.iter().chain(&self.outcome.provisional)
    }

    pub fn checked_bitcode(&self) -> Result<&'a [u8]> {
        ensure!(xxh3_64(self.body) == self.id.0, DAMAGED);
        Ok(self.bitcode)
    }
}

fn take<const N: usize>(bytes: &mut &[u8]) -> Result<[u8; N]> {
    let (first, rest) = bytes.split_first_chunk().context(DAMAGED)?;
    *bytes = rest;
    Ok(*first)
}
