//! Headless Chromium, driven by the DevTools protocol over its pipes.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Stdio};
use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;

use serde_json::json;

use super::*;

/// Only a hang takes this long.
const PATIENCE: Duration = Duration::from_secs(120);
const START: &str = "exec chromium --headless --no-sandbox --disable-gpu --disable-background-networking \
    --disable-component-update '--host-resolver-rules=MAP * ~NOTFOUND' --window-size=1500,900 \
    --user-data-dir=\"$0\" --remote-debugging-pipe 3<&0 4>&1 >/dev/null 2>&1";
const HELPERS: &str = "
    const one = (selector) => document.querySelector(selector);
    const all = (selector) => [...document.querySelectorAll(selector)];
    const texts = (selector) => all(selector).map((it) => it.textContent).join('\\n');
    const until = async (test) => { while (!test()) await new Promise((go) => setTimeout(go, 10)); };
    const follow = async (link) => { const old = one('h2'); link.click(); await until(() => one('h2') !== old); };
    const type = (id, value) => { one(id).value = value; one(id).dispatchEvent(new Event('input')); };";

pub struct Browser {
    process: Child,
    messages: Receiver<Value>,
    session: Option<Value>,
    calls: u32,
    requests: usize,
    _profile: tempfile::TempDir,
}

impl Browser {
    pub fn start() -> Browser {
        let profile = scratch();
        let mut shell = command("sh");
        shell.args(["-c", START]).arg(profile.path()).stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut process = shell.spawn().unwrap();
        let (output, (sender, messages)) = (BufReader::new(process.stdout.take().unwrap()), channel());
        std::thread::spawn(move || {
            output.split(0).map_while(|it| serde_json::from_slice(&it.ok()?).ok()).try_for_each(|it| sender.send(it))
        });
        let mut browser = Browser { process, messages, session: None, calls: 0, requests: 0, _profile: profile };
        let target = browser.call("Target.createTarget", json!({ "url": "about:blank" }));
        let attach = json!({ "targetId": target["targetId"], "flatten": true });
        browser.session = Some(browser.call("Target.attachToTarget", attach)["sessionId"].take());
        for domain in ["Runtime", "Network", "Log"] {
            browser.call(&format!("{domain}.enable"), json!({}));
        }
        browser
    }

    pub fn open(&mut self, page: &Path) {
        self.requests = 0;
        self.call("Page.navigate", json!({ "url": format!("file://{}", page.display()) }));
        self.ask("await until(() => one('h2'))");
    }

    /// Runs the body of an async function, which may use `HELPERS`, and returns its result as text.
    pub fn ask(&mut self, script: &str) -> String {
        let expression = format!("(async () => {{ {HELPERS} {script} }})().then(String)");
        let answer = self.call("Runtime.evaluate", json!({ "expression": expression, "awaitPromise": true }));
        assert!(answer["exceptionDetails"].is_null(), "{script}: {answer}");
        answer["result"]["value"].as_str().unwrap().into()
    }

    /// Fails on any error in the page, and on any request but that for the page itself.
    fn call(&mut self, method: &str, params: Value) -> Value {
        self.calls += 1;
        let mut call = json!({ "id": self.calls, "method": method, "params": params });
        if let Some(session) = &self.session {
            call["sessionId"] = session.clone();
        }
        let sent = self.process.stdin.as_mut().unwrap().write_all(format!("{call}\0").as_bytes());
        sent.expect("chromium runs: scripts/setup installs it");
        loop {
            let message = self.messages.recv_timeout(PATIENCE);
            let mut message = message.unwrap_or_else(|error| panic!("chromium did not answer {call}: {error}"));
            let (event, details) = (message["method"].as_str().unwrap_or_default(), &message["params"]);
            let is_error = event == "Runtime.exceptionThrown" || details["entry"]["level"] == "error";
            assert!(!is_error && message["error"].is_null(), "{message}");
            self.requests += usize::from(details["request"]["url"].as_str().is_some_and(|it| !it.starts_with("data:")));
            assert!(self.requests <= 1, "the page is not self-contained: {message}");
            if message["id"] == self.calls {
                return message["result"].take();
            }
        }
    }
}

impl Drop for Browser {
    /// Chromium ends when its pipe closes.
    fn drop(&mut self) {
        use wait_timeout::ChildExt;
        drop(self.process.stdin.take());
        drop(self.process.wait_timeout(PATIENCE));
        drop(self.process.kill());
    }
}
