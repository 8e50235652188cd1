import { generateKeyPairSync, sign, X509Certificate } from 'node:crypto';

// Node can read certificates but not issue them, so the little DER that one needs is written here.
function der(tag, ...parts) {
  const body = Buffer.concat(parts.map((part) => Buffer.from(part)));
  const { length } = body;
  const size =
    length < 128 ? [length] : length < 256 ? [0x81, length] : [0x82, length >> 8, length & 255];
  return Buffer.concat([Buffer.from([tag, ...size]), body]);
}

const sequence = (...parts) => der(0x30, ...parts);
const oid = (hex) => der(6, Buffer.from(hex, 'hex'));
const commonName = (name) => sequence(der(0x31, sequence(oid('550403'), der(0x0c, name))));

const ECDSA_WITH_SHA256 = sequence(oid('2a8648ce3d040302'));
const IS_AUTHORITY = sequence(oid('551d13'), der(4, sequence(der(1, [255]))));
const FOR_LOOPBACK = sequence(oid('551d11'), der(4, sequence(der(0x87, [127, 0, 0, 1]))));

function issue(name, extension, issuer) {
  const { publicKey, privateKey } = generateKeyPairSync('ec', { namedCurve: 'P-256' });
  const body = sequence(
    der(0xa0, der(2, [2])),
    der(2, [1]),
    ECDSA_WITH_SHA256,
    commonName(issuer?.name ?? name),
    sequence(der(0x17, '200101000000Z'), der(0x18, '20991231000000Z')),
    commonName(name),
    publicKey.export({ type: 'spki', format: 'der' }),
    der(0xa3, sequence(extension)),
  );
  const signature = sign('sha256', body, issuer?.privateKey ?? privateKey);
  const certificate = new X509Certificate(
    sequence(body, ECDSA_WITH_SHA256, der(3, [0], signature)),
  );
  return { name, privateKey, pem: certificate.toString() };
}

/** A new authority's certificate as PEM, and `tls` for a server at 127.0.0.1 that it vouches for. */
export function testAuthority() {
  const authority = issue('Test authority', IS_AUTHORITY);
  const { privateKey, pem } = issue('Test server', FOR_LOOPBACK, authority);
  const key = privateKey.export({ type: 'pkcs8', format: 'pem' });
  return { pem: authority.pem, tls: { key, cert: pem } };
}
