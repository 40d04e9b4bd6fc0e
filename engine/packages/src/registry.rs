//! A FHIR package registry, which speaks npm's protocol.

use std::sync::OnceLock;

use assay_document::Json;
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use sha1::Sha1;
use sha2::{Digest, Sha256, Sha384, Sha512};
use url::Url;

use crate::Reference;

const MAX_REDIRECTS: usize = 10;

pub trait Network: Send + Sync {
    /// One GET, with no redirect followed. `download` is the package whose archive it is for.
    fn get(&self, url: &str, download: Option<&Reference>) -> Result<Answer, String>;
}

pub struct Answer {
    pub status: u16,
    pub location: Option<String>,
    pub body: Vec<u8>,
}

pub struct Registry {
    base: String,
    network: Box<dyn Network>,
    /// A registry that does not answer is waited for once, and not for each dependency.
    outage: OnceLock<String>,
}

/// One version of a package, as the registry describes it.
pub(crate) struct Release {
    pub exact: Reference,
    tarball: String,
    shasum: Option<String>,
    integrity: Option<String>,
}

impl Registry {
    pub fn new(base: &str, network: impl Network + 'static) -> Registry {
        Registry {
            base: base.trim_end_matches('/').to_owned(),
            network: Box::new(network),
            outage: OnceLock::new(),
        }
    }

    pub(crate) fn release(&self, reference: &Reference) -> Result<Release, String> {
        let listing = self.listing(&reference.id)?;
        let versions = listing.get("versions").and_then(Json::as_object).unwrap_or_default();
        let numbers = || versions.iter().map(|member| member.key.as_str());
        let tag = reference.version.as_deref().unwrap_or("latest");
        let tagged = listing.get("dist-tags").and_then(|tags| tags.get(tag)?.as_str());
        let number = tagged.or_else(|| reference.choose(numbers()));
        let Some(chosen) = versions.iter().find(|member| Some(member.key.as_str()) == number) else {
            let last: Vec<&str> = numbers().skip(versions.len().saturating_sub(10)).collect();
            return Err(format!(
                "the registry at {} has no such version; it has {}",
                self.base,
                last.join(", ")
            ));
        };
        let exact = Reference { id: reference.id.clone(), version: Some(chosen.key.clone()) };
        if !exact.is_well_formed() {
            return Err(format!(
                "the registry gives it the version {:?}, which cannot name a folder",
                chosen.key
            ));
        }
        let dist = |key| {
            let text = chosen.value.get("dist")?.get(key)?.as_str()?;
            (!text.is_empty()).then(|| text.to_owned())
        };
        Ok(Release {
            tarball: dist("tarball").unwrap_or_else(|| format!("{}/{}/{}", self.base, exact.id, chosen.key)),
            shasum: dist("shasum"),
            integrity: dist("integrity"),
            exact,
        })
    }

    pub(crate) fn download(&self, release: &Release) -> Result<Vec<u8>, String> {
        let failed = |cause| format!("the download from {} failed: {cause}", release.tarball);
        let answer = self.follow(&release.tarball, Some(&release.exact)).map_err(failed)?;
        if answer.status != 200 {
            return Err(failed(format!("the status is {}", answer.status)));
        }
        match release.matches(&answer.body) {
            true => Ok(answer.body),
            false => Err(failed("its digest is not the one that the registry states".into())),
        }
    }

    fn listing(&self, id: &str) -> Result<Json, String> {
        self.outage.get().cloned().map_or(Ok(()), Err)?;
        let base = &self.base;
        let answer = self.follow(&format!("{base}/{id}"), None).map_err(|cause| {
            self.outage.get_or_init(|| format!("the registry at {base} does not answer: {cause}")).clone()
        })?;
        match answer.status {
            200 => Json::parse(&String::from_utf8_lossy(&answer.body))
                .ok()
                .filter(|listing| listing.get("versions").is_some())
                .ok_or_else(|| format!("the answer of {base} is not a package registry's")),
            404 => Err(format!("the registry at {base} does not have it")),
            status => Err(format!("the registry at {base} answered with the status {status}")),
        }
    }

    fn follow(&self, address: &str, download: Option<&Reference>) -> Result<Answer, String> {
        let unfit = |cause: url::ParseError| format!("an address is not valid: {cause}");
        let mut url = Url::parse(&self.base).and_then(|base| base.join(address)).map_err(unfit)?;
        for _ in 0..=MAX_REDIRECTS {
            url.set_fragment(None);
            let answer = self.network.get(url.as_str(), download)?;
            let (301..=303 | 307 | 308, Some(location)) = (answer.status, &answer.location) else {
                return Ok(answer);
            };
            let next = url.join(location).map_err(unfit)?;
            if url.scheme() == "https" && next.scheme() != "https" {
                return Err(format!("it redirects from HTTPS to {next}"));
            }
            url = next;
        }
        Err(format!("it redirects more than {MAX_REDIRECTS} times"))
    }
}

impl Release {
    /// Some early packages have no digest. Their gzip checksum still shows a damaged download.
    fn matches(&self, tarball: &[u8]) -> bool {
        self.has_integrity(tarball)
            && self
                .shasum
                .as_ref()
                .is_none_or(|stated| stated.eq_ignore_ascii_case(&format!("{:x}", Sha1::digest(tarball))))
    }

    /// One of the digests by the strongest algorithm must match. <https://www.w3.org/TR/SRI/>
    fn has_integrity(&self, tarball: &[u8]) -> bool {
        self.integrity_by::<Sha512>("sha512-", tarball)
            .or_else(|| self.integrity_by::<Sha384>("sha384-", tarball))
            .or_else(|| self.integrity_by::<Sha256>("sha256-", tarball))
            .or_else(|| self.integrity_by::<Sha1>("sha1-", tarball))
            .unwrap_or(true)
    }

    fn integrity_by<D: Digest>(&self, prefix: &str, tarball: &[u8]) -> Option<bool> {
        let all = self.integrity.as_ref().filter(|all| all.contains(prefix))?;
        let own = STANDARD.encode(D::digest(tarball));
        Some(
            all.split_whitespace()
                .any(|one| one.strip_prefix(prefix).and_then(|it| it.split('?').next()) == Some(&own)),
        )
    }
}
