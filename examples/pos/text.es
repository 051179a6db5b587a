El panadero abre la tienda.
La mujer abre la puerta.
El hombre cierra la tienda temprano.
La niña cierra un libro.
Un perro duerme en el jardín.
El gato duerme en la casa.
El niño duerme aquí.
Ella compra dos manzanas.
Él compra un libro y una mesa.
El médico compra pan fresco.
El panadero vende pan y leche.
El granjero vende tres caballos.
Ella vende flores en el mercado.
Él siempre bebe agua fría.
El gato bebe leche.
La maestra nunca bebe café.
La casa es muy grande.
El jardín es pequeño.
El libro es muy viejo.
La puerta es roja y la casa es blanca.
Ana escribe una carta larga.
Luis escribe un libro nuevo.
La niña lee una carta lentamente.
Él lee, pero ella escribe.
La maestra lee dos libros.
Ellos venden pescado o queso.
Ellos comen pan con queso.
Los niños comen tres manzanas.
El perro come rápidamente.
El niño come arroz con pescado.
El tren llega hoy.
El médico llega temprano con un amigo.
El hombre trabaja en la ciudad.
Ella trabaja aquí con cuatro amigos.
El granjero trabaja lentamente, pero el panadero trabaja rápidamente.
La niña tiene una bicicleta nueva.
La casa tiene cuatro ventanas.
Él tiene un perro pequeño y dos gatos.
El niño corre a la escuela.
Una mujer corre a la estación.
Los niños caminan a la ciudad.
Ella vive en una casa blanca.
La maestra vive en un pueblo pequeño.
Él vive sin un coche.
El médico pinta 12 sillas.
Ana pinta la puerta roja hoy.
Ellos compran flores para la mesa.
Él cocina arroz para los niños.
Ella siempre cocina pescado fresco.
Los perros beben agua.
Los pájaros cantan en los árboles.
La mujer nunca canta.
Las calles de la ciudad son largas.
Las ventanas de la escuela son grandes.
Las manzanas son rojas.
Un hombre joven espera en la estación.
Luis quiere un coche verde o una bicicleta.
Ella quiere café sin leche.
Ellos leen los libros nuevos.
El gato viejo espera aquí.
