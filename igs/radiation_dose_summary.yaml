title: Radiation Dose Summary
fhirVersion: "4.0"
recognise:
  urlPrefixes: [http://hl7.org/fhir/uv/radiation-dose-summary/TestScript/]
adapt:
  # It reads the new ids from the resources in the transaction's answer, and does not ask for them.
  - scripts: [RDSP-Simulator]
    headers: {Prefer: return=representation}
  # These two look for a summary that some producer has already stored.
  - scripts: [RDS-sharing-verification]
    preload: {bundle: Bundle/Bundle-RDS-resources}
    # It searches by fixed identifiers, and a server's search cache would give it an earlier run's data.
    headers: {Cache-Control: no-cache}
  - scripts: [RDSC-Simulator]
    preload:
      bundle: Bundle/Bundle-RDS-resources
      variables:
        rdsResourceId: entry.response.location.where(matches('(^|/)Observation/')).replaceMatches('.*Observation/([^/]+).*', '$1')
