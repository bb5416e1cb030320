// Print the Khronos validator's errors and warnings for a glTF file, as JSON.
const validator = require("gltf-validator");
const bytes = new Uint8Array(require("fs").readFileSync(process.argv[2]));
validator
  .validateBytes(bytes, { maxIssues: 0 })
  .then((report) => console.log(JSON.stringify(report.issues.messages.filter((each) => each.severity < 2))));
