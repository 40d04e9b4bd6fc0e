# The scripts are exports from Postman, which kept its host variable and lost the bodies.
title: US Directory Attestation
fhirVersion: "4.0"
recognise:
  ids: [48twF7WfuXkxdnHkh, XA9eSGbRZR7Nrz2Gd, fquA2atodHs6n3cYs, gszMyXpwsdoAjJZeh, mqrNfC6BttERhMEZ9, odYxqzPToJTN3A8GN]
adapt:
  - rewriteUrls:
      "{{hostname}}/baseR4/": ""
      "{{hostname}}/": ""
    supplyBodies: true
    encodeUrls: true
