//! Asking the person before something of theirs is changed.

use std::io::{self, IsTerminal, Write};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Consent {
    /// With `--yes`.
    Given,
    Asked,
    /// There is nobody to ask, and the input may be the rest of a script.
    Withheld,
}

impl Consent {
    pub fn new(yes: bool) -> Self {
        match yes {
            true => Self::Given,
            false if io::stdin().is_terminal() && io::stderr().is_terminal() => Self::Asked,
            false => Self::Withheld,
        }
    }

    pub fn is_possible(self) -> bool {
        self != Self::Withheld
    }

    /// Enter alone means yes, and the end of the input no.
    pub fn ask(self, question: &str) -> bool {
        self.ask_with(question, true)
    }

    /// For what can't be taken back: Enter alone means no.
    pub fn ask_warily(self, question: &str) -> bool {
        self.ask_with(question, false)
    }

    fn ask_with(self, question: &str, default: bool) -> bool {
        let choices = if default { "Y/n" } else { "y/N" };
        if self != Self::Asked {
            return self == Self::Given;
        }
        loop {
            let mut line = String::new();
            let read = write!(io::stderr(), "{question} [{choices}] ").and_then(|()| io::stdin().read_line(&mut line));
            if !matches!(read, Ok(1..)) {
                let _ = writeln!(io::stderr());
                return false;
            }
            match line.trim().to_lowercase().as_str() {
                "" => return default,
                "y" | "yes" => return true,
                "n" | "no" => return false,
                _ => {}
            }
        }
    }
}
