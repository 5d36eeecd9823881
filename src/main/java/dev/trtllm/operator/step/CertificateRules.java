package dev.trtllm.operator.step;

import static dev.trtllm.operator.api.FailureReason.CERTIFICATE_UNTRUSTED;
import static dev.trtllm.operator.step.CommonRules.hinted;
import static dev.trtllm.operator.step.CommonRules.rule;
import static dev.trtllm.operator.step.Rule.Role.CAUSE;

import java.util.List;

/**
 * The rules for a server's certificate. They come before those on the network, since tools go on to
 * say that they could not connect.
 */
final class CertificateRules {
  static final List<Rule> ALL =
      List.of(
          Rule.of(
                  CERTIFICATE_UNTRUSTED,
                  "The server's certificate, or one that signed it, is out of date. Update the CA"
                      + " bundle of the image or the environment, check the node's clock, or tell"
                      + " the server's owner.",
                  "certificate has expired",
                  "certificate is not yet valid",
                  "CERT_HAS_EXPIRED",
                  "certificate expired",
                  "invalid peer certificate: Expired")
              .anyCase()
              .as(CAUSE),
          hinted(
                  CERTIFICATE_UNTRUSTED,
                  "The certificate is for another name than the one in the address, which no CA"
                      + " bundle fixes. Check the address, and whether a proxy answers in the"
                      + " server's place.",
                  "Hostname mismatch",
                  "did not match expected hostname",
                  "CertificateError: hostname",
                  "CertificateError(\"hostname",
                  "IP address mismatch",
                  "certificate is valid for",
                  "certificate is not valid for",
                  "certificate not valid for name",
                  "NotValidForName",
                  "any IP SANs",
                  "certificate subject name",
                  "doesn't match requested host name",
                  "does not match certificate's altnames")
              .shaped("certificate")
              .unless("subject name matches")
              .as(CAUSE),
          hinted(
                  CERTIFICATE_UNTRUSTED,
                  "The program cannot read its CA bundle. Name one that exists where it runs, in a"
                      + " container too, in env as SSL_CERT_FILE, REQUESTS_CA_BUNDLE,"
                      + " CURL_CA_BUNDLE and GIT_SSL_CAINFO.",
                  "error setting certificate",
                  "error adding trust anchors",
                  "Problem with the SSL CA cert",
                  "Could not find a suitable TLS CA")
              .as(CAUSE),
          rule(
                  CERTIFICATE_UNTRUSTED,
                  "certificate verify failed",
                  "certificate verification failed",
                  "CERTIFICATE_VERIFY_FAILED",
                  "SSL certificate problem",
                  "unable to get local issuer certificate",
                  "certificate signed by unknown authority",
                  "failed to verify certificate",
                  "self signed certificate in",
                  "self-signed certificate in",
                  "unable to verify the first certificate",
                  "invalid peer certificate",
                  "SSL peer certificate or SSH remote key was not OK",
                  "Peer's Certificate issuer is not recognized",
                  "Peer certificate cannot be authenticated",
                  "certificate issuer has been marked as not trusted",
                  "unable to get issuer certificate",
                  "SELF_SIGNED_CERT",
                  "Unable to locally verify the issuer",
                  "PKIX path building failed",
                  "ERROR: cannot verify ",
                  "ERROR: The certificate of ",
                  "likely a certificate verification issue")
              .anyCase()
              .as(CAUSE));

  private CertificateRules() {}
}
