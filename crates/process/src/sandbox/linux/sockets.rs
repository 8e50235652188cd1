//! Judges where a command connects and sends to.

use std::collections::HashMap;
use std::ffi::OsStr;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, ToSocketAddrs, UdpSocket};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use rustix::io::Errno;
use toolbox_core::{Environment, state};
use toolbox_net::is_public;

use super::caller::Caller;
use super::files::{Change, Files};
use super::refusals::Refusal;
use super::servers::{Listener, Servers};
use super::services;
use super::supervisor::{Stop, Verdict};
use crate::Variables;
use crate::sandbox::reach::{Host, Network, Target};

const MAX_ADDRESS_BYTES: usize = 128;
/// How long the addresses of a name are kept.
const NAME_LIFETIME: Duration = Duration::from_secs(10);
/// The C library asks these first, and does without them.
const ROUTINE_SOCKETS: &[&str] =
    &["/run/nscd", "/run/systemd", "/run/dbus", "/var/lib/sss", "/dev/log"];

pub struct Sockets {
    servers: Arc<Servers>,
    server: Arc<Environment>,
    in_variables: Vec<Target>,
    /// Read when first needed: most commands connect to nothing.
    in_files: OnceLock<Vec<Target>>,
    names: Mutex<HashMap<String, (Instant, Vec<IpAddr>)>>,
}

enum Address {
    Internet(SocketAddr),
    Path(Vec<u8>),
    Abstract(Vec<u8>),
    /// None, or one that only reaches the kernel.
    Other,
}

impl Sockets {
    pub fn new(root: &Path, server: &Arc<Environment>, env: &Variables) -> Self {
        Self {
            servers: state::root(root).get(),
            server: Arc::clone(server),
            in_variables: services::in_variables(env),
            in_files: OnceLock::new(),
            names: Mutex::default(),
        }
    }

    /// Notes the call's socket as one of the root's own.
    pub fn remember(&self, caller: &Caller) -> Verdict {
        self.servers.add(caller.descriptor(caller.args[0] as i32));
        Ok(())
    }

    pub fn bind(&self, files: &Files, caller: &Caller) -> Verdict {
        match Address::read(caller, caller.args[1], caller.args[2])? {
            Address::Internet(_) if is_udp(caller) => return self.remember(caller),
            Address::Abstract(name) => self.servers.add_abstract(&name),
            Address::Path(path) => {
                let found =
                    caller.resolve(libc::AT_FDCWD, OsStr::from_bytes(&path).as_ref(), false)?;
                if let Some(found) = found.filter(|found| found.stat.is_none()) {
                    files.change(caller, &found, Change::Make)?;
                }
            }
            Address::Internet(_) | Address::Other => {}
        }
        Ok(())
    }

    pub fn connect(&self, files: &Files, caller: &Caller, address: u64, length: u64) -> Verdict {
        let rules = &files.rules;
        match (Address::read(caller, address, length)?, &rules.network) {
            (Address::Internet(to), Network::Guarded(reachable)) => {
                self.reach(files, caller, to, reachable)
            }
            (Address::Abstract(name), _)
                if !rules.unix_sockets && !self.servers.has_abstract(&name) =>
            {
                let name = String::from_utf8_lossy(&name);
                Err(Stop::Refused(Refusal::Socket, format!("@{}", name.trim_end_matches('\0'))))
            }
            (Address::Path(path), _) if !rules.unix_sockets => {
                let found =
                    caller.resolve(libc::AT_FDCWD, OsStr::from_bytes(&path).as_ref(), true)?;
                let path = found.filter(|found| found.stat.is_some()).ok_or(Errno::NOENT)?.path;
                if rules.areas.of(&path).is_some_and(|(_, area)| area.is_writable()) {
                    Ok(())
                } else if ROUTINE_SOCKETS.iter().any(|folder| path.starts_with(folder)) {
                    Err(Errno::ACCESS.into())
                } else {
                    Err(files.refuse(Refusal::Socket, &path))
                }
            }
            _ => Ok(()),
        }
    }

    fn reach(
        &self,
        files: &Files,
        caller: &Caller,
        to: SocketAddr,
        reachable: &[Target],
    ) -> Verdict {
        // Nothing can be sent to port 0. A resolver connects to it to sort its answers.
        if is_public(to.ip()) || to.port() == 0 {
            return Ok(());
        }
        let project =
            || Some(files.rules.root.join(".npmrc")).filter(|file| !files.created.has(file));
        let in_files = self.in_files.get_or_init(|| services::in_files(&self.server, project()));
        let targets = || reachable.iter().chain(&self.in_variables).chain(in_files);
        // First without the resolver, which is slow.
        if admits(targets(), to, |_| Vec::new()) {
            return Ok(());
        }
        let is_udp = is_udp(caller);
        let listener = is_local(to.ip()).then(|| self.servers.at(to, is_udp)).transpose()?;
        if let Some(Listener::Own) = listener {
            // The answer comes to a socket that may never have been bound.
            return if is_udp { self.remember(caller) } else { Ok(()) };
        }
        let defaults: Vec<_> =
            services::default_registries().filter(|_| !to.ip().is_loopback()).collect();
        match listener {
            _ if admits(targets().chain(&defaults), to, |name| self.look_up(name)) => Ok(()),
            // As without the sandbox, so that a loop can wait for its server.
            Some(Listener::Nobody) => Err(Errno::CONNREFUSED.into()),
            // Programs also connect such a socket just to learn their own address.
            _ if is_udp => Err(Errno::ACCESS.into()),
            _ => Err(Stop::Refused(Refusal::Address, to.to_string())),
        }
    }

    fn look_up(&self, name: &str) -> Vec<IpAddr> {
        let mut names = self.names.lock();
        names.retain(|_, (at, _)| at.elapsed() < NAME_LIFETIME);
        let ask = || {
            let addresses = (name, 0).to_socket_addrs().into_iter().flatten();
            (Instant::now(), addresses.map(|it| it.ip().to_canonical()).collect())
        };
        names.entry(name.to_owned()).or_insert_with(ask).1.clone()
    }
}

fn admits<'a>(
    targets: impl Iterator<Item = &'a Target>,
    to: SocketAddr,
    look_up: impl Fn(&str) -> Vec<IpAddr>,
) -> bool {
    targets.filter(|target| target.port.is_none_or(|port| port == to.port())).any(|target| {
        match &target.host {
            Host::Range(range) => range.contains(&to.ip()),
            Host::Name(name) if name == "localhost" => to.ip().is_loopback(),
            Host::Name(name) => look_up(name).contains(&to.ip()),
        }
    })
}

/// Only an address of this machine can be bound.
fn is_local(ip: IpAddr) -> bool {
    ip.is_loopback() || (!ip.is_multicast() && UdpSocket::bind((ip, 0)).is_ok())
}

fn is_udp(caller: &Caller) -> bool {
    let mut protocol = [0; 32];
    let socket = caller.descriptor(caller.args[0] as i32);
    rustix::fs::getxattr(socket, "system.sockprotoname", &mut protocol).is_ok()
        && protocol.starts_with(b"UDP")
}

impl Address {
    fn read(caller: &Caller, address: u64, length: u64) -> Verdict<Self> {
        let mut bytes =
            vec![0; if address == 0 { 0 } else { (length as u32 as usize).min(MAX_ADDRESS_BYTES) }];
        caller.read(address, &mut bytes)?;
        Ok(Self::parse(&bytes).unwrap_or(Self::Other))
    }

    /// Gives nothing for what is too short, which the kernel refuses.
    fn parse(bytes: &[u8]) -> Option<Self> {
        let (family, rest) = bytes.split_first_chunk()?;
        let ip = match (i32::from(u16::from_ne_bytes(*family)), rest) {
            (libc::AF_UNIX, [0, name @ ..]) => return Some(Self::Abstract(name.to_owned())),
            (libc::AF_UNIX, [_, ..]) => {
                return Some(Self::Path(rest.split(|it| *it == 0).next()?.to_owned()));
            }
            (libc::AF_INET, _) => IpAddr::from(*rest.get(2..)?.first_chunk::<4>()?),
            (libc::AF_INET6, _) => IpAddr::from(*rest.get(6..)?.first_chunk::<16>()?),
            _ => return None,
        };
        // To the kernel, the wildcard means loopback.
        let ip = match ip.to_canonical() {
            IpAddr::V4(Ipv4Addr::UNSPECIFIED) => Ipv4Addr::LOCALHOST.into(),
            IpAddr::V6(Ipv6Addr::UNSPECIFIED) => Ipv6Addr::LOCALHOST.into(),
            ip => ip,
        };
        Some(Self::Internet(SocketAddr::new(ip, u16::from_be_bytes(*rest.first_chunk()?))))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_target_admits_only_its_own_addresses_and_port() {
        let targets =
            ["localhost:5432", "10.1.0.0/16", "db.test:6379"].map(|it| Target::parse(it).unwrap());
        let look_up =
            |name: &str| Vec::from_iter((name == "db.test").then_some([192, 168, 0, 9].into()));
        let judge = |to: &str| admits(targets.iter(), to.parse().unwrap(), look_up);
        for to in ["127.0.0.1:5432", "[::1]:5432", "10.1.2.3:22", "192.168.0.9:6379"] {
            assert!(judge(to), "{to}");
        }
        for to in [
            "127.0.0.1:5433",
            "10.2.0.1:22",
            "192.168.0.9:80",
            "169.254.0.1:5432",
            "[fd00::1]:6379",
        ] {
            assert!(!judge(to), "{to}");
        }
    }

    #[test]
    fn each_spelling_of_loopback_reads_as_loopback() {
        let v4 = |ip: [u8; 4]| [&(libc::AF_INET as u16).to_ne_bytes()[..], &[0, 80], &ip].concat();
        let v6 = |ip: &str| {
            let ip = ip.parse::<Ipv6Addr>().unwrap().octets();
            [&(libc::AF_INET6 as u16).to_ne_bytes()[..], &[0, 80, 0, 0, 0, 0], &ip].concat()
        };
        for bytes in
            [v4([0; 4]), v4([127, 0, 0, 1]), v6("::"), v6("::ffff:127.0.0.1"), v6("::ffff:0.0.0.0")]
        {
            let found = Address::parse(&bytes);
            assert!(
                matches!(found, Some(Address::Internet(to)) if to.ip().is_loopback() && to.port() == 80)
            );
        }
    }
}
