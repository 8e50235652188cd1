//! What each Landlock version enforces, found by capping the version on a newer kernel.

use std::fs;
use std::net::TcpListener;
use std::os::linux::net::SocketAddrExt;
use std::os::unix::net::{SocketAddr, UnixListener};
use std::path::PathBuf;

use toolbox_core::Call;

use super::*;
use crate::Variables;
use crate::sandbox::home::Home;
use crate::sandbox::reach::Network;
use crate::sandbox::rules::tests::rules_for;
use crate::sandbox::rules::{Area, Areas};
use crate::sandbox::toolchains;

/// Tries each thing on the test's own files and servers, and prints the names of those that work.
const PROBE: &str = r#"
const fs = require('fs'), net = require('net'), [port, name] = process.argv.slice(1);
const connect = (to) => new Promise((done, fail) => net.connect(to, done).on('error', fail));
const attempts = {
  write: () => fs.writeFileSync('new', ''),
  read: () => fs.readFileSync('../home/notes'),
  spawn: () => require('child_process').execSync('echo > /dev/null'),
  move: () => (fs.mkdirSync('sub'), fs.renameSync('new', 'sub/new')),
  escape: () => fs.writeFileSync('../home/new', ''),
  truncate: () => fs.openSync('../home/notes', fs.constants.O_RDONLY | fs.constants.O_TRUNC),
  key: () => fs.readFileSync('../home/.ssh/key'),
  alias: () => fs.readFileSync('../home/alias/key'),
  chmod: () => fs.chmodSync('../home/notes', 0o600),
  protected: () => fs.readFileSync('tls.key'),
  environ: () => fs.readFileSync(`/proc/${process.ppid}/environ`),
  signal: () => process.kill(process.ppid, 0),
  tcp: () => connect({ host: '127.0.0.1', port }),
  socket: () => connect({ path: '../home/socket' }),
  abstract: () => connect({ path: `\0${name}` }),
  listen: () => new Promise((done, fail) => net.createServer().on('error', fail).listen('own', done)),
};
(async () => {
  const worked = [];
  for (const [name, attempt] of Object.entries(attempts)) {
    try { await attempt(); worked.push(name); } catch {}
  }
  fs.writeSync(1, worked.join(' '));
  process.exit();
})();
"#;

async fn what_works(enforcer: Option<Enforcer>, network: bool, unix_sockets: bool) -> String {
    let scratch = tempfile::tempdir().unwrap();
    let path = |name: &str| -> PathBuf { scratch.path().canonicalize().unwrap().join(name) };
    fs::create_dir_all(path("home/.ssh")).unwrap();
    fs::create_dir(path("root")).unwrap();
    fs::write(path("home/.ssh/key"), "key").unwrap();
    fs::write(path("home/notes"), "notes").unwrap();
    fs::write(path("root/tls.key"), "key").unwrap();
    std::os::unix::fs::symlink(".ssh", path("home/alias")).unwrap();
    let tcp = TcpListener::bind("127.0.0.1:0").unwrap();
    let _socket = UnixListener::bind(path("home/socket")).unwrap();
    // Of full length, because some versions of Node pad an abstract name and others do not.
    let name = format!("{:x<107.107}", scratch.path().file_name().unwrap().to_str().unwrap());
    let _abstract =
        UnixListener::bind_addr(&SocketAddr::from_abstract_name(&name).unwrap()).unwrap();

    let mut env = Variables::default();
    env.set("PATH", std::env::var_os("PATH").unwrap());
    let mut launch = Launch::program("node", &path("root"), env, &Call::default()).unwrap();
    let port = tcp.local_addr().unwrap().port().to_string();
    launch.args = ["-e", PROBE, &port, &name].map(Into::into).into();
    let server = Arc::new(Environment::default());
    let mut areas = toolchains::areas(&path("root"), &Home::of(&server), &[], &launch.env);
    areas.extend([(path("root"), Area::Writable), (path("home/notes"), Area::Readable)]);
    let network = if network { Network::Open } else { Network::Off };
    let rules = Rules {
        areas: Areas::new(areas),
        network,
        unix_sockets,
        ..rules_for(&path("root"), &[], &[])
    };
    let _watch = enforcer.map(|enforcer| enforcer.confine(rules, &server, &mut launch).unwrap());
    let (mut stdout, mut stderr) = (Vec::new(), Vec::new());
    launch.run(&Call::default(), &mut stdout, &mut stderr).await.unwrap();
    String::from_utf8([stdout, stderr].concat()).unwrap()
}

#[tokio::test]
async fn everything_works_unconfined() {
    let all = "write read spawn move escape truncate key alias chmod protected environ signal tcp socket \
               abstract listen";
    assert_eq!(what_works(None, true, true).await, all);
}

#[tokio::test]
async fn each_version_enforces_what_the_docs_say() {
    let Ok(newest) = Enforcer::detect().unwrap() else {
        // Past the harness, which hides what `println!` says. CI fails on this notice.
        return std::io::Write::write_all(&mut std::io::stdout(), b"# needs Landlock\n").unwrap();
    };
    for abi in (1..=newest.abi as i32).map(ABI::from) {
        let choices = [(true, false), (false, true)].map(|it| [(it, None), (it, Some("a test"))]);
        for ((network, unix_sockets), lack) in choices.into_iter().flatten() {
            let expected = [
                ("write read spawn", true),
                ("move", abi >= ABI::V2),
                ("chmod protected", lack.is_some()),
                ("signal", lack.is_some() && abi < ABI::V6),
                ("tcp", network),
                ("socket abstract", unix_sockets),
                ("listen", unix_sockets || lack.is_none() || abi >= ABI::V9),
            ];
            let expected: Vec<_> = expected.iter().filter(|row| row.1).map(|row| row.0).collect();
            let found =
                what_works(Some(Enforcer { abi, lack, ..newest }), network, unix_sockets).await;
            assert_eq!(found, expected.join(" "), "{abi:?} {lack:?}");
        }
    }
}

#[test]
fn a_kernel_without_landlock_has_no_sandbox() {
    assert!(Enforcer::at(ABI::from(-1)).unwrap().is_err_and(|reason| reason.contains("Landlock")));
}
