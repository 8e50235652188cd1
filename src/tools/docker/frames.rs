//! Splits a container's output into frames. A header is the stream's number, three zeros and a length.

/// The stream on which the daemon reports a failure of its own.
pub const DAEMON: u8 = 3;

#[derive(Default)]
pub struct Frames {
    header: Vec<u8>,
    stream: u8,
    /// The bytes that the present frame still has.
    left: usize,
}

impl Frames {
    pub fn is_between_frames(&self) -> bool {
        self.left == 0 && self.header.is_empty()
    }

    /// Tells whether the bytes made sense.
    pub fn feed(&mut self, mut bytes: &[u8], mut take: impl FnMut(u8, &[u8])) -> bool {
        while let [first, rest @ ..] = bytes {
            if self.left > 0 {
                let (payload, rest) = bytes.split_at(self.left.min(bytes.len()));
                take(self.stream, payload);
                (self.left, bytes) = (self.left - payload.len(), rest);
                continue;
            }
            self.header.push(*first);
            bytes = rest;
            match self.header[..] {
                [stream @ ..=DAEMON, 0, 0, 0, a, b, c, d] => {
                    (self.stream, self.left) = (stream, u32::from_be_bytes([a, b, c, d]) as usize);
                    self.header.clear();
                }
                _ if self.header.len() == 8 => return false,
                _ => {}
            }
        }
        true
    }
}
