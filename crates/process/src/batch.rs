//! A command of several lines as a batch file, for Windows.

/// cmd.exe reads only the first line of its argument, and would silently drop the others.
pub fn is_needed(text: &str) -> bool {
    text.contains('\n')
}

/// `is_batch` tells the lines that start another batch file, such as `npm.cmd`. Without `call`,
/// that would never return to this one.
pub fn script(text: &str, is_batch: impl Fn(&str) -> bool) -> String {
    let lines =
        text.lines().flat_map(|line| [if is_batch(line) { "call " } else { "" }, line, "\r\n"]);
    ["@echo off\r\nchcp 65001 >nul\r\n"].into_iter().chain(lines).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_line_of_a_command_is_reached() {
        assert!(!is_needed("npm ci && echo done"));
        for text in ["npm ci\necho done", "npm ci\r\necho done"] {
            assert!(is_needed(text));
            let script = script(text, |line| line.starts_with("npm"));
            assert_eq!(script, "@echo off\r\nchcp 65001 >nul\r\ncall npm ci\r\necho done\r\n");
        }
    }
}
