declare module '*?meshtwin' {
  /** The address of the optimized model. */
  const url: string;
  export default url;
}

declare module '*&meshtwin' {
  /** The address of the optimized model. */
  const url: string;
  export default url;
}
