//! Turns bytes into text: UTF-8, or the UTF-16 that PowerShell's `>` writes.

use std::borrow::Cow;

use crate::error::Fault;

const BOM: char = '\u{feff}';

/// Decodes a file, and drops its byte-order marks.
pub(crate) fn decode(bytes: &[u8]) -> Result<Cow<'_, str>, Fault> {
    let text = match bytes {
        [0xff, 0xfe, 0, 0, ..] | [0, 0, 0xfe, 0xff, ..] => {
            return Err(Fault::new(1, "UTF-32 is not supported; save the file as UTF-8"));
        }
        [0x1f, 0x8b, ..] => return Err(Fault::new(1, "compressed with gzip; unpack it first")),
        // Without a mark, an ASCII first character gives the byte order away.
        [0xff, 0xfe, ..] | [1..=0x7f, 0, ..] => Cow::Owned(utf16(bytes, u16::from_le_bytes)?),
        [0xfe, 0xff, ..] | [0, 1..=0x7f, ..] => Cow::Owned(utf16(bytes, u16::from_be_bytes)?),
        _ => Cow::Borrowed(utf8(bytes)?),
    };
    // A YAML parser takes NUL for the end of its input, and would drop the rest without a word.
    if let Some((before, _)) = text.split_once('\0') {
        return Err(Fault::new(line_after(before.as_bytes()), "holds a NUL byte, so it is damaged or not text"));
    }
    Ok(without_marks(text))
}

/// The number of the line on which `before` ends.
pub(crate) fn line_after(before: &[u8]) -> usize {
    1 + before.iter().filter(|&&byte| byte == b'\n').count()
}

fn utf8(bytes: &[u8]) -> Result<&str, Fault> {
    str::from_utf8(bytes).map_err(|error| {
        let valid = bytes.get(..error.valid_up_to()).unwrap_or_default();
        Fault::new(line_after(valid), "not UTF-8 or UTF-16 text; save the file as UTF-8")
    })
}

fn utf16(bytes: &[u8], unit: fn([u8; 2]) -> u16) -> Result<String, Fault> {
    let damaged = |text: &str| Fault::new(line_after(text.as_bytes()), "damaged UTF-16 text; save the file as UTF-8");
    let (pairs, odd_byte) = bytes.as_chunks::<2>();
    let mut text = String::with_capacity(pairs.len());
    for character in char::decode_utf16(pairs.iter().copied().map(unit)) {
        text.push(character.map_err(|_| damaged(&text))?);
    }
    if odd_byte.is_empty() { Ok(text) } else { Err(damaged(&text)) }
}

/// Joining files with `cat` leaves marks at the start of later lines too.
fn without_marks(text: Cow<'_, str>) -> Cow<'_, str> {
    if !text.contains(BOM) {
        return text;
    }
    Cow::Owned(text.split_inclusive('\n').map(|line| line.trim_start_matches(BOM)).collect())
}
