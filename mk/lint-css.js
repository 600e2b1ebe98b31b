// Checks style sheets for bad syntax, unknown properties, bad values and undefined variables.
/* eslint-env node */
'use strict';

const fs = require('fs');
const css = require('css-tree');

function lint(path) {
  const complain = (line, message) => {
    console.error(`${path}:${line}: ${message}`);
    process.exitCode = 1;
  };
  const text = fs.readFileSync(path, 'utf8');
  const onParseError = (error) => complain(error.line, error.message);
  css.walk(css.parse(text, { positions: true, onParseError }), (node) => {
    if (node.type !== 'Declaration' || node.property.startsWith('--')) return;
    const variables = css.generate(node.value).match(/(?<=var\()--[\w-]+/g);
    const error = variables ? css.lexer.checkPropertyName(node.property)
      : css.lexer.matchDeclaration(node).error;
    if (error) complain(node.loc.start.line, error.message);
    for (const name of variables || []) {
      if (!text.includes(`${name}:`)) complain(node.loc.start.line, `${name} is not defined`);
    }
  });
}

process.argv.slice(2).forEach(lint);
