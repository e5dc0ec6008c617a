// Lets JupyterLab's builder read TypeScript.
module.exports = {
  // The default ids are hashes of absolute paths, so that each checkout would build other bytes.
  optimization: { moduleIds: "natural", chunkIds: "natural" },
  resolve: { extensions: [".ts", "..."] },
  module: {
    rules: [{ test: /\.ts$/, loader: "builtin:swc-loader", options: { jsc: { target: "es2022" } } }],
  },
};
