title: AT Core (R5)
fhirVersion: "5.0"
recognise:
  urlPrefixes: [https://fhir.hl7.at/core/r5/TestScript/]
