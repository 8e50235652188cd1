//! Spawning, output capture, secrets and the sandbox.
