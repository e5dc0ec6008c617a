"use strict";(self.rspackChunkvibenb=self.rspackChunkvibenb||[]).push([[1],{28(e,t,n){var o=n(29),i=n.n(o),l=n(30),r=(n.n(l))()(i());r.push([e.id,`/* A %%vibecheck cell's first line, completions and mistakes, in Lab's theme. */
.vibenb-magic-line,
.vibenb-magic-line span {
  color: var(--jp-mirror-editor-meta-color);
  font-weight: 600;
}
.cm-tooltip.vibenb-completion,
.cm-tooltip.cm-tooltip-hover:has(.vibenb-problem) {
  border: 1px solid var(--jp-border-color1);
  border-radius: 4px;
  background: var(--jp-layout-color1);
  color: var(--jp-ui-font-color1);
  box-shadow: var(--jp-elevation-z4);
  font: var(--jp-ui-font-size1) / 1.45 var(--jp-ui-font-family);
}
.cm-tooltip.cm-tooltip-autocomplete.vibenb-completion > ul {
  max-height: 19em;
}
.cm-tooltip.cm-tooltip-autocomplete.vibenb-completion > ul > li {
  padding: 4px 10px;
  font-family: var(--jp-ui-font-family);
}
.cm-tooltip.cm-tooltip-autocomplete.vibenb-completion > ul > li[aria-selected] {
  background: color-mix(in srgb, var(--jp-brand-color1) 20%, transparent);
  color: inherit;
}
.vibenb-completion .cm-completionLabel {
  display: inline-block;
  min-width: 20ch;
}
.vibenb-completion .cm-completionLabel,
.vibenb-problem code {
  font: var(--jp-code-font-size) var(--jp-code-font-family);
}
.cm-tooltip.vibenb-completion .cm-completionMatchedText {
  font-weight: bold;
  text-decoration: none;
}
.cm-tooltip.vibenb-completion .cm-completionDetail {
  color: var(--jp-ui-font-color2);
  font-style: normal;
}
.vibenb-problem {
  display: block;
  max-width: 70ch;
}
`,""]),n.d(t,{},{A:r})},18(e,t,n){n.d(t,{suiteEditing:()=>L});var o=n(19),i=n(4),l=n(6),r=n(12),a=n(20);let s=/^("[^"]*"|'[^']*'|[^\s"'{[#][^#]*?):(?:\s+|$)/,c=/"(?:[^"\\]|\\.)*"?|'[^']*'?|[[\]{},]|:\s+|(?:[^[\]{},:"'\s]|:(?!\s))(?:[^[\]{},:]|:(?!\s))*/g;function p(e){return{kind:"mapping",column:e,entries:new Map}}function m(e,t){e.length=e.findLastIndex(e=>e.column<t||e.column===t&&"mapping"===e.kind)+1}function d(e,t){let n=t.entries.get("type")?.match(/\w+/)?.[0];return e.filter(e=>[void 0,n].includes(e.properties?.type?.const))}function u(e,t,n){let o=e.flatMap(e=>f(e.properties?.type??{}));return o.length&&!t.entries.has("type")?o.map(e=>({...e,label:`type: ${e.label}`,text:`type: ${e.text}`})):d(e,t).flatMap(e=>Object.entries(e.properties??{})).filter(([e])=>!t.entries.has(e)&&!(n&&"id"===e)).map(([e,{description:t=""}])=>({label:e,text:`${e}: `,description:t}))}function f(e){let t="boolean"===e.type?[!0,!1]:e.enum??[e.const],n=void 0===e.const?"":e.description??"";return t.filter(e=>void 0!==e).map(e=>({label:String(e),text:String(e),description:n}))}let b=a.y({override:[],defaultKeymap:!1});function h(e,t,n,o){var i,l,r;let a,b,h,v=t.doc.lineAt(n),y=t.doc.toJSON(),g=y.findIndex(e=>e.trim()),k=(i=y.slice(g+1),l=v.number-g-2,r=n-v.from,a=[],b=null,h=1/0,i.forEach((e,t)=>{let n=t===l?e.slice(0,r):e,o=n.length-n.trimStart().length;if(o>h||t!==l&&/^\s*(#|$)/.test(n))return;let{mapping:i,value:d}=function(e,t,n){let o=n;for(let[i]of t.slice(n).matchAll(/-(?:\s+|$)/gy))m(e,o),e.push({kind:"list",column:o}),o+=i.length;m(e,o);let i=e.at(-1),l=i?.kind==="mapping"&&i.column===o?i:p(o);l!==i&&e.push(l);let r=s.exec(t.slice(o)),a=t.slice(o+(r?.[0].length??0));return l.key=r?.[1],void 0!==l.key&&l.entries.set(l.key,a),{mapping:l,value:a}}(a,n,o);if(h=void 0!==i.key&&d&&!/^[#&[{]/.test(d)?i.column:1/0,t===l){let e=a.map(e=>({...e}));void 0===i.key&&/^[[{]/.test(d)&&e.pop(),b=function(e,t){let n=/^[[{]/.test(t)?"":t;for(let o of n?[]:t.match(c)??[]){let t=e.at(-1);"{"===o?e.push(p(0)):"["===o?e.push({kind:"list",column:0}):"}"===o||"]"===o?e.pop():t?.kind==="mapping"&&","===o?(void 0!==t.key&&t.entries.set(t.key,n),t.key=void 0):t?.kind==="mapping"&&/^:\s/.test(o)&&(t.key=n),n=/^([[{,]|:\s)/.test(o)?"":o}return/^[\w-]*$/.test(n)?{levels:e,word:n}:null}(e,d)}}),b);if(!k||!(o||k.word||/\S +$/.test(v.text.slice(0,n-v.from))))return null;let x=(function(e,t){let n=t=>"object"!=typeof t?[]:t.$ref?n(e.$defs?.[t.$ref.replace("#/$defs/","")]):(t.anyOf??t.oneOf)?.flatMap(n)??[t],o=[e];for(let[e,i]of t.entries())if("list"===i.kind)o=o.flatMap(e=>n(e.items));else if(void 0===i.key){let t=o.flatMap(e=>n(e.items));if(!t.length||o.some(e=>e.properties))return u(o,i,0===e);return u(t,i,!1).map(e=>({...e,text:`- ${e.text}`}))}else{let e=i.key;o=("type"===e?o:d(o,i)).flatMap(t=>n(t.properties?.[e]??t.additionalProperties))}return o.flatMap(f)})(e,k.levels).map(({label:e,text:t,description:n})=>({label:e,apply:t,detail:n.replaceAll("`","")}));return!x.length||x.some(({apply:e})=>e===k.word)?null:{from:n-k.word.length,options:x}}let v=n(21).b(async({state:{doc:e}})=>(await r.b("problems",{source:e.toString()}).catch(()=>[])).map(t=>(function(e,t){let n=e.line(Math.min(t.line,e.lines));for(;!n.text.trim()&&n.number>1;)n=e.line(n.number-1);let o=n.number===t.line?[...n.text].slice(0,t.column-1).join("").length:0,i=/^\S.*?(?=:\s|:$|[,}\]]|\s#|\s*$)/.exec(n.text.slice(o))?.[0],l=n.from+(i?o:n.text.search(/\S/));return{from:l,to:i?l+i.length:n.to,severity:"error",message:t.message,renderMessage:()=>{var e;let n;return e=t.message,(n=document.createElement("span")).className="vibenb-problem",(e.charAt(0).toUpperCase()+e.slice(1)).split("`").forEach((e,t)=>{n.append(t%2?Object.assign(document.createElement("code"),{textContent:e}):e)}),n}}})(e,t)),{delay:400});var y=n(22),g=n.n(y),k=n(23),x=n.n(k),w=n(24),$=n.n(w),j=n(25),A=n.n(j),E=n(26),M=n.n(E),S=n(27),K=n.n(S),O=n(28),C={};C.styleTagTransform=K(),C.setAttributes=A(),C.insert=$().bind(null,"head"),C.domAPI=x(),C.insertStyleElement=M(),g()(O.A,C),O.A&&O.A.locals&&O.A.locals;let D=i.EditorView.decorations.compute(["doc"],({doc:e})=>{let t=e.lineAt(l.m.exec(e.sliceString(0,200))?.[0].length??0);return i.Decoration.set(i.Decoration.line({class:"vibenb-magic-line"}).range(t.from))});async function L(e){let t,[n,l]=await Promise.all([e.getLanguage("text/x-yaml"),r.J("schema").catch(()=>({}))]);return{on:[n?.support??[],o.indentUnit.of("  "),D,(t={Tab:e=>{let t,n;return a.$(e)||(t=e.state.selection.main,n=e.state.sliceDoc(e.state.doc.lineAt(t.head).from,t.head).trim(),!!(t.empty&&n&&h(l,e.state,t.head,!0))&&a.K(e))},Enter:a.$,Escape:a.N,ArrowDown:a.a(!0),ArrowUp:a.a(!1)},[a.y({override:[({state:e,pos:t,explicit:n})=>h(l,e,t,n)],activateOnCompletion:({apply:e})=>String(e).endsWith(": "),defaultKeymap:!1,icons:!1,tooltipClass:()=>"vibenb-completion"}),i.EditorView.domEventHandlers({keydown(e,n){if(e.ctrlKey&&" "===e.key)return a.K(n);let o=!(e.shiftKey||e.ctrlKey||e.altKey||e.metaKey)&&!!t[e.key]?.(n);return o&&e.stopPropagation(),o}})]),v,(0,i.tooltips)({parent:document.body})],off:b}}}}]);