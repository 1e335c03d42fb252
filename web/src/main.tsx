import { render } from "preact";

render(<h1>bakefarm</h1>, document.body);
