// Lets JupyterLab's builder read TypeScript.
module.exports = {
  resolve: { extensions: [".ts", "..."] },
  module: {
    rules: [{ test: /\.ts$/, loader: "builtin:swc-loader", options: { jsc: { target: "es2022" } } }],
  },
};
