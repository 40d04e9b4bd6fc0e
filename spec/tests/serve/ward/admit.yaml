resourceType: TestScript
title: An admission
test:
  - name: Is accepted
    action:
      - operation:
          type: hl7v2-send
          text: |
            MSH|^~\&|REG|WEST|EHR|WEST|20250101120000||ADT^A01^ADT_A01|1|T|2.5.1
            EVN||20250101120000
            PID|1||TEST1^^^WEST^MR||O'Test \T\ Sons^Invented
            PV1|1|I
      - assert: {field: MSA.1, value: AA}
