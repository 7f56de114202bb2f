// Prints the facts of the package in the given folder.
import { createRequire } from "node:module";

const folder = process.argv[2];
const ts = createRequire(`${folder}/`)("typescript");
const entry = `${folder}/src/index.ts`;
const options = { strict: true, module: ts.ModuleKind.NodeNext, lib: ["lib.es2022.d.ts"], types: [] };
const program = ts.createProgram([entry], options);
const checker = program.getTypeChecker();

const exportsOf = (module) => checker.getExportsOfModule(module);
const isOptional = (symbol) => (symbol.flags & ts.SymbolFlags.Optional) !== 0;
const isOurs = (symbol) => symbol.declarations?.[0].getSourceFile().fileName.startsWith(`${folder}/src/`);
// As it is written, so that a name such as `Code` is not spelt out and may gain words.
const written = (node) => node?.getText().replace(/\s+/g, " ").replaceAll("types.", "");
const requires = (subject, names) => console.log(`${subject} requires ${names.sort().join(" ") || "nothing"}`);

function isPublic(symbol) {
  const hidden = ts.getCombinedModifierFlags(symbol.declarations[0]) & ts.ModifierFlags.NonPublicAccessibilityModifier;
  return !hidden && !symbol.name.startsWith("#");
}

function describeCall(subject, { parameters, type }) {
  if (type) console.log(`${subject}(): ${written(type)}`);
  parameters.forEach((parameter, index) => console.log(`${subject}(#${index + 1}) takes ${written(parameter.type)}`));
  const needed = parameters.filter((parameter) => !parameter.questionToken && !parameter.initializer);
  requires(`${subject}()`, needed.map((_, index) => `#${index + 1}`));
}

function describe(name, symbol) {
  const type = checker.getDeclaredTypeOfSymbol(symbol);
  if (type.isUnion()) return type.types.forEach((word) => console.log(`${name} may be ${checker.typeToString(word)}`));
  const members = type.getProperties().filter((member) => isOurs(member) && isPublic(member));
  for (const member of members) {
    const [declaration] = member.declarations;
    if (ts.isMethodDeclaration(declaration)) describeCall(`${name}.${member.name}`, declaration);
    else console.log(`${name}.${member.name}: ${written(declaration.type ?? declaration.initializer)}`);
  }
  if (name.endsWith("Options")) requires(name, members.filter((member) => !isOptional(member)).map(({ name }) => name));
}

for (const exported of exportsOf(checker.getSymbolAtLocation(program.getSourceFile(entry)))) {
  const symbol = exported.flags & ts.SymbolFlags.Alias ? checker.getAliasedSymbol(exported) : exported;
  const isValue = !ts.isTypeOnlyImportOrExportDeclaration(exported.declarations[0]);
  console.log(`${exported.name}${isValue ? " is a value" : ""}`);
  // The fields of `types` are generated from the HTTP API's, and are listed with those.
  if (symbol.flags & ts.SymbolFlags.Module) exportsOf(symbol).forEach(({ name }) => console.log(`${exported.name}.${name}`));
  else if (symbol.flags & ts.SymbolFlags.Function) describeCall(exported.name, symbol.declarations[0]);
  else describe(exported.name, symbol);
  const constructor = symbol.members?.get(ts.InternalSymbolName.Constructor);
  if (isValue && constructor) describeCall(`new ${exported.name}`, constructor.declarations[0]);
}
