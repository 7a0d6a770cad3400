//! Feeds damaged copies of good inputs to each parser of our own. It may refuse them, but not panic or hang.

use crate::case::CRASH_TEXT;
use crate::sandbox::{self, Sandbox};
use adcc::farfel::{self, Layout};
use adcc::options::Settings;
use adcc::response_file;
use adcc::section::{Record, StoredRecord};
use adcc_pass::Outcome;
use adcc_xaif::{Element, forward};
use fastrand::Rng;
use libtest_mimic::{Failed, Trial};
use std::ffi::OsString;
use std::ops::Range;
use std::path::Path;
use std::sync::mpsc;
use std::time::Duration;

/// Multiplies the number of mutants.
const EFFORT_VARIABLE: &str = "ADCC_FUZZ_EFFORT";
const TIME_BEFORE_HANG: Duration = Duration::from_secs(60);
const AWKWARD: &[&str] = &["", "0", "-1", "99999999999999999999", "(", ")", ",", "=", "'", "\"", "\\", "\t", "\r", "é"];

/// Says whether it accepted the input.
type Parser = fn(&[u8]) -> Result<bool, Failed>;

/// The longest run of such bytes around a random place.
fn piece(rng: &mut Rng, text: &[u8], belongs: fn(&u8) -> bool) -> Range<usize> {
    let middle = rng.usize(..=text.len());
    let before = text[..middle].iter().rev().take_while(|byte| belongs(byte)).count();
    middle - before..middle + text[middle..].iter().take_while(|byte| belongs(byte)).count()
}

/// The value of a random attribute, and that of another with the same name.
fn two_values(rng: &mut Rng, text: &[u8]) -> Option<[Range<usize>; 2]> {
    let starts = |key: &[u8]| Vec::from_iter((key.len()..text.len()).filter(|&end| text[..end].ends_with(key)));
    let value = |start: usize| start..start + text[start..].iter().take_while(|&&byte| byte != b'"').count();
    let one = rng.choice(starts(b"=\""))?;
    let key = &text[text[..one].iter().rposition(|&byte| byte == b' ')?..one];
    Some([value(one), value(rng.choice(starts(key))?)])
}

fn mutate(rng: &mut Rng, original: &[u8]) -> Vec<u8> {
    let (in_word, in_line) = (u8::is_ascii_alphanumeric, |byte: &u8| *byte != b'\n');
    let mut text = original.to_vec();
    for _ in 0..rng.usize(1..3) {
        let (place, replacement) = match rng.u8(..12) {
            0 => (piece(rng, &text, |_| false).start..text.len(), Vec::new()),
            1 => (piece(rng, &text, |_| false), vec![rng.u8(..)]),
            2 => (piece(rng, &text, in_line), Vec::new()),
            3 => (piece(rng, &text, in_line), text[piece(rng, &text, in_line)].to_vec()),
            4 => (piece(rng, &text, in_word), AWKWARD[rng.usize(..AWKWARD.len())].into()),
            5 => (piece(rng, &text, |byte| !byte.is_ascii_alphanumeric()), Vec::new()),
            6.. if let Some([one, other]) = two_values(rng, &text) => (one, text[other].to_vec()),
            _ => (piece(rng, &text, in_word), text[piece(rng, &text, in_word)].to_vec()),
        };
        text.splice(place, replacement);
    }
    text
}

fn survives(parser: Parser, originals: &[Vec<u8>], mutants: u64) -> Result<(), Failed> {
    let effort = std::env::var(EFFORT_VARIABLE).map_or(Ok(1), |text| text.parse())?;
    let mut refused = 0;
    for original in originals {
        parser(original)?.then_some(()).ok_or("an undamaged input was refused")?;
    }
    for seed in 0..mutants * effort {
        let (mut rng, (sender, receiver)) = (Rng::with_seed(seed), mpsc::channel());
        let mutant = mutate(&mut rng, &originals[seed as usize % originals.len()]);
        let input = mutant.clone();
        std::thread::spawn(move || sender.send(parser(&input)));
        match receiver.recv_timeout(TIME_BEFORE_HANG).unwrap_or_else(|_| Err("it panicked or hung".into())) {
            Ok(is_accepted) => refused += u64::from(!is_accepted),
            Err(failure) => {
                let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("mutant-{seed}"));
                std::fs::write(&path, mutant)?;
                return Err(format!("{}: {}", path.display(), failure.message().unwrap_or_default()).into());
            }
        }
    }
    (refused > 0).then_some(()).ok_or_else(|| "no mutant was refused".into())
}

fn translate_farfel(text: &[u8]) -> Result<bool, Failed> {
    let layout = Layout { width: Some(72), include_folders: Vec::new() };
    match farfel::translate("mutant.ff".as_ref(), text, &layout).map_err(|error| error.to_string()) {
        Err(error) if !error.starts_with("mutant.ff:") => Err(format!("an error has no place: {error}").into()),
        result => Ok(result.is_ok()),
    }
}

fn read_section(bytes: &[u8]) -> Result<bool, Failed> {
    let is_whole = |record: &StoredRecord| record.checked_bitcode().is_ok() && record.settings.own_options().is_ok();
    Ok(StoredRecord::all_in(bytes).is_ok_and(|records| records.iter().all(is_whole)))
}

/// Every text is some list of words, which must come back from quoting. The last word says whether it is intact.
fn expand_response_file(text: &[u8]) -> Result<bool, Failed> {
    let sandbox = Sandbox::new()?;
    let expand = |text: &[u8]| -> Result<Vec<OsString>, Failed> {
        std::fs::write(sandbox.path().join("words"), text)?;
        Ok(response_file::expand(&[format!("@{}/words", sandbox.path().display()).into()])?)
    };
    let words = expand(text)?;
    (expand(&response_file::quote(&words))? == words).then_some(()).ok_or("quoting changed the words")?;
    Ok(words.last().is_some_and(|last| last == "last"))
}

fn transform_xaif(text: &[u8]) -> Result<bool, Failed> {
    Ok(Element::parse(text).and_then(forward::differentiate).is_ok())
}

fn import_xaif(text: &[u8]) -> Result<bool, Failed> {
    let sandbox = Sandbox::new()?;
    std::fs::write(sandbox.path().join("mutant.xaif"), text)?;
    let mut adcc = sandbox.command("adcc", TIME_BEFORE_HANG);
    adcc.args(["--ad-xaif-module=cat mutant.xaif", "-c", "-xc"]);
    let compiled = sandbox::run(adcc.arg(crate::repository().join("tests/formats/model.c.in")))?;
    let is_clean = compiled.status.success() || compiled.output.contains(": error: ");
    if is_clean && !CRASH_TEXT.is_match(&compiled.output) {
        Ok(compiled.status.success())
    } else {
        Err(compiled.into())
    }
}

pub fn trials() -> Vec<Trial> {
    let files = |folder: &str, extension: &str| -> Vec<Vec<u8>> {
        let paths = crate::sorted_contents(&crate::repository().join("tests").join(folder));
        let chosen = paths.iter().filter(|path| path.extension().is_some_and(|found| found == extension));
        chosen.map(|path| std::fs::read(path).expect("the test's file can be read")).collect()
    };
    let mut programs = [files("farfel", "ff"), files("projects/farfel", "ff")].concat();
    programs.retain(|text| translate_farfel(text).is_ok_and(|is_accepted| is_accepted));
    let documents = files("formats", "xaif");
    let differentiated = |text: &Vec<u8>| Element::parse(text).and_then(forward::differentiate).ok();
    let answers = documents.iter().filter_map(differentiated).map(|program| program.to_document().into_bytes());
    let [deferred, provisional, tentative, assumed] = ["one", "other", "third", "y1"].map(|name| vec![name.into()]);
    let outcome = Outcome { deferred, provisional, tentative, assumed, report: Vec::new() };
    let record = Record { settings: Settings::select(["-O2", "--ad-memory=64M"]), outcome, bitcode: b"BC\xC0\xDE" };
    let words = b"\xEF\xBB\xBF-O2 \"a b.c\"\r\n'-DNAME=\"it\\'s\"' c\\ d\t@absent last";
    let targets: [(&str, Parser, Vec<Vec<u8>>, u64); 5] = [
        ("Farfel", translate_farfel, programs, 3000),
        ("section", read_section, vec![record.encode().1.repeat(2)], 3000),
        ("response file", expand_response_file, vec![words.to_vec()], 1000),
        ("XAIF module", transform_xaif, documents.clone(), 500),
        ("XAIF import", import_xaif, answers.chain(documents.clone()).collect(), 100),
    ];
    let trial = |(name, parser, originals, mutants): (&str, Parser, Vec<Vec<u8>>, u64)| {
        Trial::test(format!("mutations/{name}"), move || survives(parser, &originals, mutants))
    };
    targets.into_iter().map(trial).collect()
}
