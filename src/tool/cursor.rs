//! The `next` of a result that an offset cannot continue.

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use schemars::JsonSchema;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::json;

use super::{Code, Result};

/// Add these fields to the same input to get the next page.
#[derive(Serialize, JsonSchema)]
pub struct NextCursor {
    /// An opaque position.
    cursor: String,
}

impl NextCursor {
    /// Opaque, so that a cursor that a model makes up is an error and not a wrong page.
    pub fn at(position: &impl Serialize) -> Self {
        Self { cursor: BASE64_URL_SAFE_NO_PAD.encode(json!(position).to_string()) }
    }

    pub fn read<Position: DeserializeOwned>(cursor: &str) -> Result<Position> {
        let json = BASE64_URL_SAFE_NO_PAD.decode(cursor).unwrap_or_default();
        serde_json::from_slice(&json).map_err(|_| {
            let advice = "Copy it from the last result's `next`, or leave it out to start again";
            Code::InvalidInput.error(format!("`cursor` is not one of this tool's. {advice}."))
        })
    }
}
