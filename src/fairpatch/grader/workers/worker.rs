// Calls a Rust probe's public functions beside the submission, as its user. ../words.py has the protocol.
//
// A parameter is a `Take` and a result is a `Give`. A panic ends the worker.

use std::fmt::{Debug, Write as _};
use std::fs::File;
use std::io::{BufRead, BufReader, Write};
use std::os::unix::io::FromRawFd;

#[path = "@PROBE@"]
mod probe;

type Words<'a> = std::str::SplitWhitespace<'a>;

fn hex(kind: &str, bytes: &[u8]) -> String {
    let mut word = String::from(kind);
    bytes.iter().for_each(|byte| write!(word, "{:02x}", byte).unwrap());
    word
}

fn unhex(digits: &str) -> Option<Vec<u8>> {
    (0..digits.len()).step_by(2).map(|at| u8::from_str_radix(&digits[at..at + 2], 16).ok()).collect()
}

fn reply(kind: &str, name: &str, message: &str) -> String {
    format!("{} {} {}", kind, hex("s", name.as_bytes()), hex("s", message.as_bytes()))
}

/// The next word without its kind, if that is one of these.
fn next<'a>(words: &mut Words<'a>, kinds: &str) -> Option<&'a str> {
    words.next().filter(|word| kinds.contains(&word[..1])).map(|word| &word[1..])
}

trait Take: Sized {
    fn take(words: &mut Words) -> Option<Self>;
}

trait Give {
    /// The words of the value, or the message of an `Err`.
    fn give(self) -> Result<String, String>;
}

macro_rules! plain {
    ($($kind:ty: |$words:ident| $take:expr, |$value:ident| $give:expr;)*) => {$(
        impl Take for $kind {
            fn take($words: &mut Words) -> Option<Self> { $take }
        }
        impl Give for $kind {
            fn give(self) -> Result<String, String> { let $value = self; Ok($give) }
        }
    )*};
}

macro_rules! integers {
    ($($kind:ty)*) => { plain! { $($kind: |words| next(words, "i")?.parse().ok(), |value| format!("i{}", value);)* } };
}

// Not u8, so that a Vec<u8> can be bytes.
integers!(i8 i16 i32 i64 i128 isize u16 u32 u64 u128 usize);

plain! {
    (): |words| next(words, "n").map(drop), |_value| "n".into();
    bool: |words| words.next().filter(|word| ["t", "f"].contains(word)).map(|word| word == "t"), |value| value.to_string()[..1].into();
    f64: |words| u64::from_str_radix(next(words, "d")?, 16).ok().map(f64::from_bits), |value| format!("d{:016x}", value.to_bits());
    Vec<u8>: |words| unhex(next(words, "sb")?), |value| hex("b", &value);
    String: |words| String::from_utf8(Take::take(words)?).ok(), |value| hex("s", value.as_bytes());
}

impl<T: Take> Take for Vec<T> {
    fn take(words: &mut Words) -> Option<Self> {
        (0..next(words, "l")?.parse::<usize>().ok()?).map(|_| T::take(words)).collect()
    }
}

impl<T: Give> Give for Vec<T> {
    fn give(self) -> Result<String, String> {
        let head = format!("l{}", self.len());
        self.into_iter().try_fold(head, |words, item| Ok(words + " " + &item.give()?))
    }
}

impl<A: Give, B: Give> Give for (A, B) {
    fn give(self) -> Result<String, String> {
        Ok(format!("l2 {} {}", self.0.give()?, self.1.give()?))
    }
}

impl<T: Give> Give for Option<T> {
    fn give(self) -> Result<String, String> {
        self.map_or(Ok("n".into()), T::give)
    }
}

impl<T: Give, E: Debug> Give for Result<T, E> {
    fn give(self) -> Result<String, String> {
        self.map_err(|error| format!("{:?}", error))?.give()
    }
}

trait Function<Args> {
    /// None if the words are not its arguments.
    fn answer(self, words: &mut Words) -> Option<Result<String, String>>;
}

macro_rules! functions {
    ($($count:tt: $($arg:ident)*;)*) => {$(
        impl<F: Fn($($arg),*) -> R, R: Give, $($arg: Take),*> Function<($($arg,)*)> for F {
            fn answer(self, words: &mut Words) -> Option<Result<String, String>> {
                next(words, "l").filter(|count| *count == stringify!($count))?;
                Some(self($($arg::take(words)?),*).give())
            }
        }
    )*};
}

functions! { 0: ; 1: A; 2: A B; 3: A B C; 4: A B C D; }

fn answer(words: &mut Words) -> String {
    let length = words.next();
    let name = match String::take(words) {
        Some(name) => name,
        None => return "value n".into(),
    };
    let outcome = match name.as_str() {
        "@FUNCTION@" => Function::answer(probe::@FUNCTION@, words),
        _ => return reply("fault", "load", &format!("@PROBE@ has no function {} that is pub", name)),
    };
    match outcome {
        Some(Ok(value)) => format!("value {}", value),
        Some(Err(message)) => reply("raised", "Err", &message),
        None if length == Some("l1") => "value n".into(),
        None => reply("fault", "load", &format!("the test calls it wrongly: {} takes other arguments", name)),
    }
}

fn main() {
    let inherited = |at| unsafe { File::from_raw_fd(std::env::args().nth(at).unwrap().parse().unwrap()) };
    // A clone is closed on exec.
    let open = |at| inherited(at).try_clone().unwrap();
    let mut replies = open(2);
    for line in BufReader::new(open(1)).lines() {
        let reply = answer(&mut line.unwrap().split_whitespace()) + "\n";
        replies.write_all(reply.as_bytes()).unwrap();
    }
}
